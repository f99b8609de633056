#include <fmt/format.h>

#include <weft/io.hpp>
#include <weft/manipulation.hpp>

#include "runtime/io/file.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/io/stored.hpp"

namespace weft::detail {

void save_array(Path path, const Argument& array, Site site) {
  // Other programs go by the name, and would find such a file damaged.
  for (const std::string_view suffix : {".npz", ".safetensors"}) {
    if (path.text.ends_with(suffix)) {
      io::throw_unwritable(path.text, fmt::format("{} files are not supported; save writes one array as .npy", suffix));
    }
  }
  NodeRef stored = io::stored_elements(array, site);
  const bool is_row_major = stored->layout->is_contiguous || stored->layout->size == 0;
  // As in NumPy, a transposed tensor is written as it lies in memory, which needs no copy.
  const bool is_column_major = !is_row_major && permute_axes(stored, nullptr)->layout->is_contiguous;
  if (!is_row_major && !is_column_major) stored = evaluate_as(stored->dtype, stored, site);

  const std::string header = io::format_npy_header(stored->dtype, stored->layout->shape, is_column_major);
  const std::string_view elements(static_cast<const char*>(data_of(*stored)),
                                  static_cast<std::size_t>(stored->layout->size * size_of(stored->dtype)));
  io::write_file(path.text, {header, elements});
}

}  // namespace weft::detail

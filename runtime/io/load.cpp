#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/io.hpp>
#include <weft/manipulation.hpp>

#include "runtime/io/npy_header.hpp"
#include "runtime/io/safetensors_header.hpp"
#include "runtime/io/zip.hpp"
#include "runtime/storage/node.hpp"

namespace weft {
namespace detail {
namespace {

using Arrays = std::map<std::string, AnyTensor>;
/// The one entry that is wanted, or else all.
using Wanted = std::optional<std::string_view>;

/// The dtype of the result.
DType choose_dtype(DType stored, const DType* requested, std::string_view path) {
  if (requested == nullptr) return stored;
  if (can_assign(stored, *requested)) return *requested;
  throw TypeError(fmt::format("load: '{}' holds {}, which does not convert to {}; convert with astype<T> after loading",
                              path, name_of(stored), name_of(*requested)));
}

/// Runs no kernel, so that a program without LLVM needs none recorded to load float16 as float.
NodeRef widen_float16(const Node& halves) {
  NodeRef floats = allocate(DType::Float32, halves.layout->shape);
  std::copy_n(static_cast<const float16*>(runtime::data_of(halves)), halves.layout->size,
              static_cast<float*>(runtime::data_of(*floats)));
  return floats;
}

NodeRef read_npy(io::Reader& reader, const DType* dtype, Site site) {
  const io::NpyHeader header = io::read_npy_header(reader);
  const DType result = choose_dtype(header.encoding.dtype, dtype, reader.path());
  // The other extents of an empty array can overflow in a wider dtype than the file's.
  if (io::bytes_claimed(result, header.shape, reader.path()) == 0) return allocate(result, header.shape);
  // With fewer than two long axes, both orders are the same.
  const bool is_transposed =
      header.is_column_major && std::ranges::count_if(header.shape, [](std::int64_t extent) { return extent > 1; }) > 1;
  Shape stored_shape = header.shape;
  if (is_transposed) std::ranges::reverse(stored_shape);
  NodeRef array = io::read_elements(reader, header.encoding, stored_shape);
  if (array->dtype == DType::Float16 && result != DType::Float16) array = widen_float16(*array);
  if (is_transposed) return evaluate_as(result, permute_axes(array, nullptr), site);
  return result == array->dtype ? array : evaluate_as(result, array, site);
}

AnyTensor& add_entry(Arrays& arrays, std::string_view name, std::string_view path) {
  const auto [place, is_new] = arrays.try_emplace(std::string(name));
  if (!is_new) io::throw_unreadable(io::entry_path(path, name), "two entries have that name");
  return place->second;
}

Arrays read_npz(const io::InputFile& file, Wanted wanted, Site site) {
  constexpr std::string_view suffix = ".npy";
  Arrays arrays;
  for (const io::zip::Member& member : io::zip::list_members(file)) {
    std::string_view name = member.name;
    if (name.ends_with('/') && member.size == 0) continue;  // A folder.
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
    if (wanted && name != *wanted) continue;
    AnyTensor& array = add_entry(arrays, name, file.path());
    io::zip::read_member(file, member, io::entry_path(file.path(), name),
                         [&](io::Reader& reader) { array = AnyTensor(read_npy(reader, nullptr, site)); });
  }
  return arrays;
}

Arrays read_safetensors(const io::InputFile& file, Wanted wanted) {
  io::FileReader whole(file);
  std::vector<io::SafetensorsEntry> entries = io::read_safetensors_header(whole);
  std::erase_if(entries, [&](const io::SafetensorsEntry& entry) { return wanted && entry.name != *wanted; });
  const std::int64_t start = file.size() - whole.remaining();
  Arrays arrays;
  for (const io::SafetensorsEntry& entry : entries) add_entry(arrays, entry.name, file.path());
  for (const io::SafetensorsEntry& entry : entries) {
    io::FileReader reader(file, io::entry_path(file.path(), entry.name), start + entry.begin, entry.end - entry.begin);
    const io::Encoding encoding{entry.dtype, std::endian::native != std::endian::little};
    arrays[entry.name] = AnyTensor(io::read_elements(reader, encoding, entry.shape));
  }
  return arrays;
}

Arrays read_entries(Path path, Wanted wanted, Mapped access, Site site) {
  io::InputFile file(path.text);
  if (access.value) file.map();
  // The contents decide the format. Where they are damaged, the name decides whose complaint is heard.
  constexpr std::size_t json_start = 8;
  const std::string start = io::FileReader(file).read_up_to(json_start + 1);
  if (start.empty()) io::throw_unreadable(path.text, "the file is empty");
  if (start.starts_with(io::npy_magic)) io::throw_unreadable(path.text, "it is a .npy file of one array; use load");
  if (start.find('{', json_start) == json_start) return read_safetensors(file, wanted);
  if (start.starts_with("PK") || path.text.ends_with(".npz")) return read_npz(file, wanted, site);
  if (path.text.ends_with(".safetensors")) return read_safetensors(file, wanted);
  io::throw_unreadable(path.text,
                       fmt::format("it is not a .npz or a .safetensors file: it starts with {}", io::excerpt(start)));
}

}  // namespace

NodeRef load_array(Path path, const DType* dtype, Site site, Mapped access) {
  io::InputFile file(path.text);
  if (access.value) file.map();
  io::FileReader reader(file);
  return read_npy(reader, dtype, site);
}

NodeRef load_entry(Path path, std::string_view name, const DType* dtype, Mapped access, Site site) {
  const Arrays arrays = read_entries(path, name, access, site);
  const std::string place = io::entry_path(path.text, name);
  if (arrays.empty()) io::throw_unreadable(place, "the file has no such entry");
  const NodeRef& array = node_of(arrays.begin()->second);
  const DType result = choose_dtype(array->dtype, dtype, place);
  return result == array->dtype ? array : evaluate_as(result, array, site);
}

}  // namespace detail

std::map<std::string, AnyTensor> load_all(detail::Path path, Mapped access, detail::Site site) {
  return detail::read_entries(path, std::nullopt, access, site);
}

}  // namespace weft

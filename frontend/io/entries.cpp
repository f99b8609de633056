#include "frontend/io/entries.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "frontend/io/conversion.hpp"
#include "frontend/io/npy_header.hpp"

namespace weft::io {
namespace {

using detail::NodeRef;
using detail::Site;

NodeRef read_npy_elements(Reader& reader, const NpyHeader& header, Encoding encoding, const DType* dtype, Site site) {
  const DType result = choose_dtype(encoding.dtype, dtype, reader.path());
  // The other extents of an empty array can overflow in a wider dtype than the file's.
  if (bytes_claimed(result, header.shape, reader.path()) == 0) return detail::allocate(result, header.shape);
  // With fewer than two long axes, both orders are the same.
  const bool is_transposed =
      header.is_column_major && std::ranges::count_if(header.shape, [](std::int64_t extent) { return extent > 1; }) > 1;
  if (!is_transposed) return converted(read_elements(reader, encoding, header.shape), result, reader.path(), site);
  Shape stored_shape = header.shape;
  std::ranges::reverse(stored_shape);
  const NodeRef stored = ready_to_convert(read_elements(reader, encoding, stored_shape), result, reader.path());
  return detail::evaluate_as(result, detail::permute_axes(stored, nullptr), site);
}

/// Whether a member starts as a .npy file does, which is NumPy's test. One whose name ends in .npy always counts, so
/// that reading it reports any damage.
bool is_array(const InputFile& file, const zip::Member& member, const std::string& path) {
  if (has_extension(member.name, npy_extension)) return true;
  bool has_magic = false;
  zip::peek_at_member(file, member, path,
                      [&](Reader& reader) { has_magic = reader.read_up_to(npy_magic.size()) == npy_magic; });
  return has_magic;
}

Loaded read_member(const InputFile& file, const zip::Member& member, const std::string& path, Site site) {
  if (!is_array(file, member, path)) return {{}, std::string(no_array)};
  Loaded loaded;
  zip::read_member(file, member, path, [&](Reader& reader) {
    const NpyHeader header = read_npy_header(reader);
    if (header.encoding) {
      loaded.array = read_npy_elements(reader, header, *header.encoding, nullptr, site);
    } else {
      loaded.refusal = refusal_of_descr(header.descr);
    }
  });
  return loaded;
}

Loaded read_safetensor(const InputFile& file, const SafetensorsEntry& entry, const std::string& path) {
  const std::optional<Encoding> encoding = encoding_of(entry);
  if (!encoding) return {{}, fmt::format("the dtype {} is not supported", excerpt(entry.code))};
  if (std::ssize(entry.shape) > max_rank)
    throw_unreadable(path, fmt::format("the shape is longer than the limit on rank of {}", max_rank));
  FileReader reader(file, path, entry.begin, entry.end - entry.begin);
  return {read_elements(reader, *encoding, Shape(entry.shape)), {}};
}

}  // namespace

NodeRef read_npy(Reader& reader, const DType* dtype, Site site) {
  const NpyHeader header = read_npy_header(reader);
  if (!header.encoding) throw_unreadable(reader.path(), refusal_of_descr(header.descr));
  return read_npy_elements(reader, header, *header.encoding, dtype, site);
}

Loaded read_entry(const InputFile& file, std::string_view name, const Catalog::Entry& entry, Site site) {
  const std::string path = entry_path(file.path(), name);
  if (const auto* const member = std::get_if<zip::Member>(&entry)) return read_member(file, *member, path, site);
  return read_safetensor(file, std::get<SafetensorsEntry>(entry), path);
}

FileEntry describe_entry(const InputFile& file, std::string_view name, const Catalog::Entry& entry) {
  FileEntry described{.name = std::string(name)};
  const auto describe = [&](const std::string& stored_as, const std::optional<Encoding>& encoding, const Shape& shape) {
    described.stored_as = stored_as;
    if (encoding) described.dtype = encoding->dtype;
    described.shape = shape;
  };
  if (const auto* const tensor = std::get_if<SafetensorsEntry>(&entry)) {
    if (std::ssize(tensor->shape) <= max_rank) describe(tensor->code, encoding_of(*tensor), Shape(tensor->shape));
    return described;
  }
  try {
    zip::peek_at_member(file, std::get<zip::Member>(entry), entry_path(file.path(), name), [&](Reader& reader) {
      const NpyHeader header = read_npy_header(reader);
      describe(header.descr, header.encoding, header.shape);
    });
  } catch (const IoError&) {  // NOLINT(bugprone-empty-catch): it is listed by its name, and loading it says why.
  }
  return described;
}

}  // namespace weft::io

#include "frontend/io/npy_header.hpp"

#include <fmt/format.h>

namespace weft::io {
namespace {

void read_magic(Reader& reader) {
  const std::string start = reader.read_up_to(npy_magic.size());
  if (start.empty()) throw_unreadable(reader.path(), "the file is empty");
  if (start.starts_with("PK"))
    throw_unreadable(reader.path(), "it is a zip archive such as .npz, not a .npy file; use load_all");
  if (start != npy_magic) refuse_lfs_pointer(reader, start);
  if ((has_extension(reader.path(), ".safetensors") || has_extension(reader.path(), ".index.json")) &&
      start != npy_magic)
    throw_unreadable(reader.path(), "it is not a .npy file; use load_all");
  if (start.starts_with('\x80')) throw_unreadable(reader.path(), "it looks like a Python pickle, not a .npy file");
  // If the file ends within the magic string, the next read says so.
  if (!npy_magic.starts_with(start)) {
    throw_unreadable(reader.path(), fmt::format("it is not a .npy file: it starts with {}, not the magic string {}",
                                                excerpt(start), excerpt(npy_magic)));
  }
}

std::uint64_t read_dict_length(Reader& reader) {
  unsigned char version[2];
  reader.read(version, sizeof(version));
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    throw_unreadable(reader.path(), fmt::format(".npy version {}.{} is not supported; weft reads 1.0, 2.0 and 3.0",
                                                version[0], version[1]));
  }
  return little_endian(reader.read(version[0] == 1 ? 2 : 4));
}

}  // namespace

void refuse_lfs_pointer(Reader& reader, const std::string& already_read) {
  constexpr std::string_view pointer_start = "version https://git-lfs";
  if ((already_read + reader.read_up_to(pointer_start.size())).starts_with(pointer_start))
    throw_unreadable(reader.path(), "it is a Git LFS pointer, not the file itself; fetch that with git lfs pull");
}

NpyHeader read_npy_header(Reader& reader) {
  read_magic(reader);
  NpyHeader header = parse_npy_dict(reader.read_header(read_dict_length(reader)), reader.path());
  if (!header.encoding) return header;
  const std::int64_t bytes = bytes_claimed(header.encoding->dtype, header.shape, reader.path());
  if (bytes > reader.remaining()) {
    throw_unreadable(reader.path(),
                     fmt::format("the file is truncated: shape {} of {} needs {} bytes, and {} follow the header",
                                 to_string(header.shape), name_of(header.encoding->dtype), bytes, reader.remaining()));
  }
  return header;
}

std::string format_npy_header(DType dtype, const Shape& shape, bool is_column_major) {
  std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", format_descr(dtype),
                                 is_column_major ? "True" : "False", to_string(shape));
  // NumPy leaves room for the outermost extent to grow, so that a file can be appended to in place.
  constexpr std::size_t growth_digits = 21;
  if (!shape.empty()) {
    dict.append(growth_digits - std::to_string(is_column_major ? shape.back() : shape.front()).size(), ' ');
  }
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble_size = npy_magic.size() + 4;
  dict.append(alignment - (preamble_size + dict.size() + 1) % alignment, ' ');
  dict += '\n';
  // Version 1.0 always serves: 32 extents cannot fill its 65,535 bytes.
  const char version_and_length[] = {1, 0, static_cast<char>(dict.size() & 0xFF), static_cast<char>(dict.size() >> 8)};
  return std::string(npy_magic).append(version_and_length, sizeof(version_and_length)) + dict;
}

}  // namespace weft::io

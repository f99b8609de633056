#include "runtime/io/npy_header.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace weft::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t max_header_bytes = 100'000'000;

void read_magic(InputFile& file) {
  std::string start(magic.size(), '\0');
  start.resize(file.read_up_to(start.data(), start.size()));
  if (start.empty()) throw_unreadable(file.path(), "the file is empty");
  if (start.starts_with("PK")) throw_unreadable(file.path(), "it is a zip archive such as .npz, not a .npy file");
  if (start.starts_with('\x80')) throw_unreadable(file.path(), "it looks like a Python pickle, not a .npy file");
  // If the file ends within the magic string, the next read says so.
  if (!magic.starts_with(start)) {
    throw_unreadable(file.path(), fmt::format("it is not a .npy file: it starts with {}, not the magic string {}",
                                              excerpt(start), excerpt(magic)));
  }
}

std::int64_t read_dict_length(InputFile& file) {
  unsigned char version[2];
  file.read(version, sizeof(version));
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    throw_unreadable(file.path(), fmt::format(".npy version {}.{} is not supported; weft reads 1.0, 2.0 and 3.0",
                                              version[0], version[1]));
  }
  unsigned char bytes[4] = {};
  file.read(bytes, version[0] == 1 ? 2 : 4);
  const std::int64_t length = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | std::int64_t{bytes[3]} << 24;
  if (length > max_header_bytes) {
    throw_unreadable(file.path(), fmt::format("a header of {} bytes is over the limit of 100 MB", length));
  }
  if (length > file.remaining()) {
    throw_unreadable(file.path(), fmt::format("the file is truncated: its header needs {} bytes, and {} are left",
                                              length, file.remaining()));
  }
  return length;
}

void check_data_size(const NpyHeader& header, const InputFile& file) {
  // An extent of 0 does not excuse the others, since strides are still their products.
  std::int64_t bytes = header.encoding.element_size();
  for (const std::int64_t extent : header.shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      throw_unreadable(file.path(), fmt::format("the size of shape {} overflows 63 bits", to_string(header.shape)));
    }
  }
  if (std::ranges::count(header.shape, 0) == 0 && bytes > file.remaining()) {
    throw_unreadable(file.path(),
                     fmt::format("the file is truncated: shape {} of {} needs {} bytes, and {} follow the header",
                                 to_string(header.shape), header.encoding.name(), bytes, file.remaining()));
  }
}

}  // namespace

NpyHeader read_npy_header(InputFile& file) {
  read_magic(file);
  std::string dict(static_cast<std::size_t>(read_dict_length(file)), '\0');
  file.read(dict.data(), dict.size());
  const NpyHeader header = parse_npy_dict(dict, file.path());
  check_data_size(header, file);
  return header;
}

std::string format_npy_header(DType dtype, const Shape& shape, bool is_column_major) {
  std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", format_descr(dtype),
                                 is_column_major ? "True" : "False", to_string(shape));
  // NumPy leaves room for the outermost extent to grow, so that a file can be appended to in place.
  constexpr std::size_t growth_digits = 21;
  if (!shape.empty()) {
    dict.append(growth_digits - fmt::formatted_size("{}", is_column_major ? shape.back() : shape.front()), ' ');
  }
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble_size = magic.size() + 4;
  dict.append(alignment - (preamble_size + dict.size() + 1) % alignment, ' ');
  dict += '\n';
  // Version 1.0 always serves: 32 extents cannot fill its 65,535 bytes.
  const char version_and_length[] = {1, 0, static_cast<char>(dict.size() & 0xFF), static_cast<char>(dict.size() >> 8)};
  return std::string(magic).append(version_and_length, sizeof(version_and_length)) + dict;
}

}  // namespace weft::io

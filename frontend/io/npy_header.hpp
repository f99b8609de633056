#pragma once

// The start of a .npy file: a magic string, a version, a length, and a Python dict that describes the array.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <weft/shape.hpp>

#include "frontend/io/npy_descr.hpp"

namespace weft::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY", npy_extension = ".npy";

struct NpyHeader {
  std::string descr;
  std::optional<Encoding> encoding;  ///< Nothing if weft lacks the dtype.
  bool is_column_major = false;
  Shape shape;
};

/// Reads the start of a file that is in no known format. Throws if it is the text that Git LFS leaves in place of a
/// file that it has not fetched.
void refuse_lfs_pointer(Reader& reader, const std::string& already_read = {});

/// Leaves the reader at the first element, having checked that all the elements are there if it has an encoding.
[[nodiscard]] NpyHeader read_npy_header(Reader& reader);

/// Parses the dict, in any spelling that a writer is likely to use. `path` is for messages.
[[nodiscard]] NpyHeader parse_npy_dict(std::string_view text, std::string_view path);

/// Everything before the elements, byte for byte as NumPy writes it.
[[nodiscard]] std::string format_npy_header(DType dtype, const Shape& shape, bool is_column_major);

}  // namespace weft::io

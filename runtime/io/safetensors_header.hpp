#pragma once

// The start of a .safetensors file: a length, and a JSON object that describes each array. Their elements follow,
// row-major and little-endian.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <weft/dtype.hpp>
#include <weft/shape.hpp>

#include "runtime/io/reader.hpp"

namespace weft::io {

struct SafetensorsEntry {
  std::string name;
  DType dtype = DType::Bool;
  std::vector<std::int64_t> shape;
  std::int64_t begin = 0, end = 0;  ///< The offsets of its bytes, from the end of the header.
};

/// Leaves the reader after the header, having checked that the entries fill the rest exactly. They are in file order.
[[nodiscard]] std::vector<SafetensorsEntry> read_safetensors_header(Reader& reader);

/// Everything before the elements, padded to a multiple of eight bytes. Throws an IoError about `path` for an entry
/// that the format cannot hold. The names are UTF-8.
[[nodiscard]] std::string format_safetensors_header(const std::vector<SafetensorsEntry>& entries,
                                                    std::string_view path);

[[nodiscard]] bool is_utf8(std::string_view text);

}  // namespace weft::io

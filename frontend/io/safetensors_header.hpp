#pragma once

// The start of a .safetensors file: a length, and a JSON object that describes each array. Their elements follow,
// row-major and little-endian.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <weft/dtype.hpp>
#include <weft/shape.hpp>

#include "frontend/io/elements.hpp"

namespace weft::io {

struct SafetensorsEntry {
  std::string name;
  std::string code;                 ///< Its dtype, such as "F32".
  std::vector<std::int64_t> shape;  ///< One that is read stops one axis past the limit on rank.
  /// The offsets of its bytes. They are read as from the start of the file, and written from the end of the header.
  std::int64_t begin = 0, end = 0;
};

struct SafetensorsHeader {
  std::vector<SafetensorsEntry> entries;  ///< In file order.
  std::map<std::string, std::string> metadata;
};

/// Nothing if weft cannot hold the entry's dtype.
[[nodiscard]] std::optional<Encoding> encoding_of(const SafetensorsEntry& entry);
/// Throws an IoError about `path` if the format has no such dtype.
[[nodiscard]] std::string safetensors_code(DType dtype, std::string_view path);

/// Reads from the start of a file, and checks that the entries fill the rest of it exactly.
[[nodiscard]] SafetensorsHeader read_safetensors_header(Reader& reader);

/// Everything before the elements, padded to a multiple of eight bytes. Throws an IoError about `path` for what the
/// format cannot hold. The names are UTF-8.
[[nodiscard]] std::string format_safetensors_header(const SafetensorsHeader& header, std::string_view path);

[[nodiscard]] bool is_utf8(std::string_view text);

}  // namespace weft::io

#pragma once

// Floats of 8 bits, which files may hold and weft has no dtype for. A float32 holds each of their values.

#include <array>
#include <string_view>

namespace weft::io {

/// The value of each byte.
using Float8Values = std::array<float, 256>;

/// For a dtype as .safetensors names it, such as "F8_E4M3". Null for any other name.
[[nodiscard]] const Float8Values* float8_values(std::string_view code);

}  // namespace weft::io

#pragma once

// The strings by which NumPy names a dtype and its byte order, such as "<f4".

#include <optional>
#include <string>
#include <string_view>

#include "frontend/io/elements.hpp"

namespace weft::io {

/// Takes the spellings of numpy.dtype: "<i4", "=i4", "i4", "i", "int32". Nothing if weft lacks the dtype.
[[nodiscard]] std::optional<Encoding> parse_descr(std::string_view descr);
/// What a message says of such a dtype.
[[nodiscard]] std::string refusal_of_descr(std::string_view descr);

/// As NumPy writes it.
[[nodiscard]] std::string format_descr(DType dtype);

}  // namespace weft::io

#pragma once

// The strings by which NumPy names a dtype and its byte order, such as "<f4".

#include <string>
#include <string_view>

#include "runtime/io/elements.hpp"

namespace weft::io {

/// Takes the spellings of numpy.dtype: "<i4", "=i4", "i4", "i", "int32". For any other dtype it throws an
/// IoError about `path` that names it.
[[nodiscard]] Encoding parse_descr(std::string_view descr, std::string_view path);

/// As NumPy writes it.
[[nodiscard]] std::string format_descr(DType dtype);

}  // namespace weft::io

#pragma once

// The strings by which NumPy names a dtype and its byte order, such as "<f4".

#include <string>
#include <string_view>

#include <weft/dtype.hpp>

namespace weft::io {

/// How elements lie in a file.
struct Encoding {
  DType dtype = DType::Bool;
  bool is_swapped = false;  ///< The byte order is not this CPU's.
  bool is_float16 = false;  ///< weft has no such dtype, but widens it to `dtype`, which is float32.

  [[nodiscard]] int element_size() const { return is_float16 ? 2 : size_of(dtype); }
  [[nodiscard]] std::string_view name() const { return is_float16 ? "float16" : name_of(dtype); }
};

/// Takes the spellings of numpy.dtype: "<i4", "=i4", "i4", "i", "int32". For any other dtype it throws an
/// IoError about `path` that names it.
[[nodiscard]] Encoding parse_descr(std::string_view descr, std::string_view path);

/// As NumPy writes it.
[[nodiscard]] std::string format_descr(DType dtype);

}  // namespace weft::io

#pragma once

// What every Call of weft::linalg needs to define its shape rule and its body.

#include <complex>

#include <weft/call.hpp>

namespace weft::linalg {

template <class T>
using RealOf = type_of<real_dtype(dtype_of<T>)>;

/// A body, from a lambda that is a template over the first input's element type.
template <auto body>
void for_each_dtype(CallInputs inputs, CallResults results) {
  switch (inputs[0].dtype) {
    case DType::Float32: return body.template operator()<float>(inputs, results);
    case DType::Float64: return body.template operator()<double>(inputs, results);
    case DType::Complex64: return body.template operator()<std::complex<float>>(inputs, results);
    default: return body.template operator()<std::complex<double>>(inputs, results);
  }
}

/// An array like the first input's elements, in that shape.
inline CallArray numbers_like(CallInputs inputs, const Shape& shape = {}) {
  return {.dtype = inputs[0].dtype, .shape = shape};
}
inline CallArray reals_like(CallInputs inputs, const Shape& shape = {}) {
  return {.dtype = real_dtype(inputs[0].dtype), .shape = shape};
}
inline constexpr CallArray failure{.dtype = DType::Bool};

inline void set_failure(CallResults results, bool has_failed) { results[0].as<bool>()[0] = has_failed; }

}  // namespace weft::linalg

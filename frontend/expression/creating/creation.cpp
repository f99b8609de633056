// New tensors and sequences whose dtype is known at run time.

#include <cstddef>

#include <weft/creation.hpp>
#include <weft/error.hpp>

namespace weft {

AnyTensor empty(const Shape& shape, DType dtype) { return AnyTensor(detail::allocate_later(dtype, shape)); }
AnyTensor zeros(const Shape& shape, DType dtype) { return AnyTensor(detail::allocate_zeros(dtype, shape)); }
AnyTensor ones(const Shape& shape, DType dtype) { return full(shape, true, dtype); }

AnyTensor full(const Shape& shape, detail::Number value, DType dtype) {
  alignas(double) std::byte element[size_of(DType::Complex128)];
  detail::store_scalar(value, dtype, element, "full");
  return AnyTensor(detail::allocate_full(dtype, shape, element));
}

AnyLazy arange(detail::Number start, detail::Number stop, detail::Number step, DType dtype) {
  for (const detail::Number& bound : {start, stop, step}) {
    if (is_complex(bound.dtype)) throw TypeError("arange: the bounds are complex; linspace takes those");
    detail::require_assignable(result_type(bound.dtype, DType::UInt8), dtype, "arange");
  }
  return AnyLazy(detail::make_arange(dtype, start, stop, step));
}

AnyLazy arange(detail::Number start, detail::Number stop, DType dtype) { return arange(start, stop, 1, dtype); }
AnyLazy arange(detail::Number stop, DType dtype) { return arange(0, stop, 1, dtype); }

AnyLazy linspace(detail::Number start, detail::Number stop, detail::Integer count, DType dtype, Endpoint endpoint) {
  return AnyLazy(detail::make_linspace(dtype, start, stop, count.value, endpoint.value));
}

AnyLazy eye(detail::Integer rows, detail::Bound columns, detail::Offset diagonal, DType dtype) {
  return AnyLazy(detail::make_eye(dtype, rows.value, columns.given ? columns.value : rows.value, diagonal.value));
}

AnyLazy eye(detail::Integer rows, DType dtype) { return eye(rows, none, 0, dtype); }

}  // namespace weft

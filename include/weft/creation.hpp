#pragma once

// New tensors, and the lazy sequences.

#include <cstdint>
#include <initializer_list>
#include <span>  // Declares what from_values needs of <iterator>, which would bring in streams.
#include <type_traits>
#include <vector>

#include <weft/any_tensor.hpp>
#include <weft/tensor.hpp>

namespace weft {

namespace detail {

NodeRef allocate_zeros(DType dtype, const Shape& shape);
NodeRef allocate_full(DType dtype, const Shape& shape, const void* element);
/// Copies of one element of the host's, on another device.
NodeRef repeat_on(Device device, const Node& element, const Shape& shape, SplitAxis split);

template <class X>
SplitAxis split_or_default(const X& x) {
  if constexpr (Expression<X> && !MaskedOperand<X>) {
    return split_of(x);
  } else {
    return {};
  }
}

/// `make(shape)`, with the shape and on the device of `x`. All its elements are equal.
template <class X, class Make>
auto made_like(const X& x, Make make) {
  const Device device = x.device();
  if (device.is_cpu()) return make(x.shape());
  const auto element = make(Shape());
  return std::remove_const_t<decltype(element)>(repeat_on(device, *node_of(element), x.shape(), split_or_default(x)));
}

/// `shape`, with a -1 resolved, once it is known to hold `size` elements.
Shape resolve_shape(const char* caller, const Shape& shape, std::int64_t size);

NodeRef make_arange(DType dtype, Number start, Number stop, Number step);
NodeRef make_linspace(DType dtype, Number start, Number stop, std::int64_t count, bool endpoint);
NodeRef make_eye(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t diagonal);

/// `Given`, unless it was left out.
template <class Given, class Fallback>
using Or = std::conditional_t<std::is_void_v<Given>, Fallback, Given>;

template <class Range>
using range_value_t = std::iter_value_t<decltype(std::begin(std::declval<Range&>()))>;

template <class... Bounds>
using RangeElement = std::conditional_t<(std::is_integral_v<Bounds> && ...), std::int64_t, double>;

}  // namespace detail

// Deleted overloads would keep `zeros<float>` from naming one function, which a program may pass around.
#define WEFT_SHAPE_IN_BRACES(name)                              \
  template <class T = double>                                   \
  void name(detail::Integer rows, detail::Integer columns, ...) \
      WEFT_HINT("weft: a shape goes in braces, as in zeros<T>({3, 4})");

WEFT_SHAPE_IN_BRACES(empty)
WEFT_SHAPE_IN_BRACES(zeros)
WEFT_SHAPE_IN_BRACES(ones)

#undef WEFT_SHAPE_IN_BRACES

/// The elements are allocated at first use, and are not initialised.
template <Element T = double>
Tensor<T> empty(const Shape& shape) {
  return Tensor<T>(detail::allocate_later(dtype_of<T>, shape));
}

/// Keeps `using namespace std` from making `empty<float>({2, 3})` a test of whether a list of floats is empty.
template <Element T = double, detail::Integral I>
Tensor<T> empty(std::initializer_list<I> shape) {
  return empty<T>(Shape(shape));
}

/// Keeps argument-dependent lookup from choosing std::empty.
template <Element T = double, detail::Integral I>
Tensor<T> empty(const std::vector<I>& shape) {
  return empty<T>(Shape(shape));
}

template <Element T = double>
Tensor<T> zeros(const Shape& shape) {
  return Tensor<T>(detail::allocate_zeros(dtype_of<T>, shape));
}

/// The element type is `T`, or else the value's.
template <class T = void, Scalar Value>
auto full(const Shape& shape, Value value) {
  using Result = detail::Or<T, element_t<Value>>;
  const auto element = detail::to_element<Result>(value, "full");
  return Tensor<Result>(detail::allocate_full(dtype_of<Result>, shape, &element));
}

template <Element T = double>
Tensor<T> ones(const Shape& shape) {
  return full<T>(shape, true);
}

/// The same with a dtype that is known at run time.
AnyTensor empty(const Shape& shape, DType dtype);
AnyTensor zeros(const Shape& shape, DType dtype);
AnyTensor ones(const Shape& shape, DType dtype);
AnyTensor full(const Shape& shape, detail::Number value, DType dtype);

/// The `_like` forms take the shape and device of `x`, and its dtype unless `T` or a DType is given.
#define WEFT_LIKE(name, plain)                                                                                    \
  template <class T = void, Expression X>                                                                         \
  auto name(const X& x) {                                                                                         \
    if constexpr (std::is_void_v<T> && detail::DynamicOperand<X>) {                                               \
      return detail::made_like(x, [&](const Shape& shape) { return plain(shape, x.dtype()); });                   \
    } else {                                                                                                      \
      return detail::made_like(x, [&](const Shape& shape) { return plain<detail::Or<T, element_t<X>>>(shape); }); \
    }                                                                                                             \
  }                                                                                                               \
  template <Expression X>                                                                                         \
  AnyTensor name(const X& x, DType dtype) {                                                                       \
    return detail::made_like(x, [&](const Shape& shape) { return plain(shape, dtype); });                         \
  }

WEFT_LIKE(empty_like, empty)
WEFT_LIKE(zeros_like, zeros)
WEFT_LIKE(ones_like, ones)

#undef WEFT_LIKE

template <class T = void, Expression X, Scalar Value>
auto full_like(const X& x, Value value) {
  if constexpr (std::is_void_v<T> && detail::DynamicOperand<X>) {
    return detail::made_like(x, [&](const Shape& shape) { return full(shape, value, x.dtype()); });
  } else {
    return detail::made_like(x, [&](const Shape& shape) { return full<detail::Or<T, element_t<X>>>(shape, value); });
  }
}

template <Expression X>
AnyTensor full_like(const X& x, detail::Number value, DType dtype) {
  return detail::made_like(x, [&](const Shape& shape) { return full(shape, value, dtype); });
}

/// Copies a range in row-major order. One extent may be -1. The element type is `T`, or else the range's.
template <class T = void, class Range>
  requires Element<detail::Or<T, detail::range_value_t<Range>>>
auto from_values(Range&& values, const Shape& shape = -1) {
  using Value = detail::range_value_t<Range>;
  using Result = detail::Or<T, Value>;
  if constexpr (std::forward_iterator<decltype(std::begin(values))>) {
    Tensor tensor = empty<Result>(
        detail::resolve_shape("from_values", shape, std::ranges::distance(std::begin(values), std::end(values))));
    Result* next = tensor.data();
    for (const Value value : values) *next++ = detail::to_element<Result>(value, "from_values");
    return tensor;
  } else {
    std::vector<Value> copy;  // The range can be read only once, and its length is needed first.
    for (const Value value : values) copy.push_back(value);
    return from_values<T>(copy, shape);
  }
}

template <class T = void, Scalar Value>
auto from_values(std::initializer_list<Value> values, const Shape& shape = -1) {
  return from_values<T>(std::span(values.begin(), values.size()), shape);
}

/// `start, start + step, ...`, short of `stop`. Lazy. Unless `T` is given, it is int64 for integers and else double.
template <class T = void, Scalar Start, Scalar Stop, Scalar Step = int>
auto arange(Start start, Stop stop, Step step = 1) {
  static_assert(!(detail::ComplexElement<Start> || detail::ComplexElement<Stop> || detail::ComplexElement<Step>),
                "weft: arange takes real bounds; linspace takes complex ones");
  using Result = detail::Or<T, detail::RangeElement<Start, Stop, Step>>;
  static_assert(detail::check_assignable<Result, detail::RangeElement<Start, Stop, Step>>());
  return Lazy<Result>(detail::make_arange(dtype_of<Result>, start, stop, step));
}

template <class T = void, Scalar Stop>
auto arange(Stop stop) {
  return arange<T>(0, stop);
}

/// Whether `linspace` ends on `stop`.
struct Endpoint {
  bool value;
};

/// `count` evenly spaced values from `start` to `stop`. Lazy. Unless `T` is given, it is double, or complex if a bound
/// is.
template <class T = void, Scalar Start, Scalar Stop>
auto linspace(Start start, Stop stop, detail::Integer count, Endpoint endpoint = {true}) {
  constexpr bool is_real = !detail::ComplexElement<Start> && !detail::ComplexElement<Stop>;
  using Result = detail::Or<T, std::conditional_t<is_real, double, std::complex<double>>>;
  static_assert(is_real || detail::ComplexElement<Result>, "weft: linspace gives complex elements for complex bounds");
  return Lazy<Result>(detail::make_linspace(dtype_of<Result>, start, stop, count.value, endpoint.value));
}

/// Ones on a diagonal (above the main one if positive), and zeros elsewhere. Lazy.
template <Element T = double>
Lazy<T> eye(detail::Integer rows, detail::Bound columns = none, detail::Offset diagonal = 0) {
  return Lazy<T>(detail::make_eye(dtype_of<T>, rows.value, columns.given ? columns.value : rows.value, diagonal.value));
}

/// The sequences with a dtype that is known at run time.
AnyLazy arange(detail::Number start, detail::Number stop, detail::Number step, DType dtype);
AnyLazy arange(detail::Number start, detail::Number stop, DType dtype);
AnyLazy arange(detail::Number stop, DType dtype);
AnyLazy linspace(detail::Number start, detail::Number stop, detail::Integer count, DType dtype,
                 Endpoint endpoint = {true});
AnyLazy eye(detail::Integer rows, detail::Bound columns, detail::Offset diagonal, DType dtype);
AnyLazy eye(detail::Integer rows, DType dtype);

}  // namespace weft

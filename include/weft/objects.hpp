#pragma once

// Tensors of any copyable type that has no dtype, such as std::string. They are stored, sliced, rearranged, resized and
// printed as others are, and take no arithmetic.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <weft/creation.hpp>
#include <weft/detail/object_tensor.hpp>
#include <weft/manipulation.hpp>
#include <weft/print.hpp>
#include <weft/wrap.hpp>

namespace weft {

namespace detail {

/// As Python writes a string within a list.
std::string quote(std::string_view text);
/// What `write` puts on a stream in the classic locale.
std::string streamed(void (*write)(std::ostream& out, const void* element), const void* element);

template <class T>
std::string text_of(const T& element, bool is_alone) {
  if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return is_alone ? std::string(std::string_view(element)) : quote(element);
  } else {
    static_assert(
        requires(std::ostream& out) { out << element; },
        "weft: printing these elements needs <ostream>, and an operator<< for their type");
    return streamed([](std::ostream& out, const void* erased) { out << *static_cast<const T*>(erased); }, &element);
  }
}

}  // namespace detail

/// The elements are value-initialised.
template <detail::Object T>
Tensor<T> zeros(const Shape& shape) {
  return Tensor<T>(detail::Objects<T>(detail::count_objects("zeros", shape, sizeof(T))), shape);
}

template <detail::Object T>
Tensor<T> empty(const Shape& shape) {
  return zeros<T>(shape);
}

template <class T = void, class Value>
  requires detail::Object<detail::Or<T, Value>> && (!Operand<Value>)
auto full(const Shape& shape, Value value) {
  using Result = detail::Or<T, Value>;
  const std::size_t count = detail::count_objects("full", shape, sizeof(Result));
  return Tensor<Result>(detail::Objects<Result>(count, Result(std::move(value))), shape);
}

template <class T = void, class Range>
  requires detail::Object<detail::Or<T, detail::range_value_t<Range>>>
auto from_values(Range&& values, const Shape& shape = -1) {
  using Result = detail::Or<T, detail::range_value_t<Range>>;
  detail::Objects<Result> objects;
  if constexpr (requires { std::size(values); }) objects.reserve(static_cast<std::size_t>(std::size(values)));
  for (auto&& value : values) objects.emplace_back(value);
  const Shape resolved = detail::resolve_shape("from_values", shape, static_cast<std::int64_t>(objects.size()));
  return Tensor<Result>(std::move(objects), resolved);
}

template <class T = void, class Value>
  requires detail::Object<detail::Or<T, Value>> && (!Operand<Value>)
auto from_values(std::initializer_list<Value> values, const Shape& shape = -1) {
  return from_values<T>(std::span(values.begin(), values.size()), shape);
}

// The operations on axes are those of numbers, applied to the elements' positions.
#define WEFT_REARRANGEMENT(name, parameters, arguments)  \
  template <detail::OfObjects X>                         \
  auto name parameters {                                 \
    const View<std::uint8_t> positions(positions_of(x)); \
    return window_at(x.view(), node_of(name arguments)); \
  }
// clang-format off
WEFT_REARRANGEMENT(transpose, (X&& x), (positions))
WEFT_REARRANGEMENT(transpose, (X&& x, const Axes& axes), (positions, axes))
WEFT_REARRANGEMENT(permute_dims, (X&& x, const Axes& axes), (positions, axes))
WEFT_REARRANGEMENT(matrix_transpose, (X&& x), (positions))
WEFT_REARRANGEMENT(moveaxis, (X&& x, const Axes& source, const Axes& destination), (positions, source, destination))
WEFT_REARRANGEMENT(flip, (X&& x), (positions))
WEFT_REARRANGEMENT(flip, (X&& x, const Axes& axes), (positions, axes))
WEFT_REARRANGEMENT(expand_dims, (X&& x, const Axes& axes = 0), (positions, axes))
WEFT_REARRANGEMENT(squeeze, (X&& x), (positions))
WEFT_REARRANGEMENT(squeeze, (X&& x, const Axes& axes), (positions, axes))
// clang-format on
#undef WEFT_REARRANGEMENT

template <detail::OfObjects X>
auto broadcast_to(const X& x, const Shape& shape) {
  return window_at(View<const typename X::value_type>(x), detail::broadcast_node(positions_of(x), shape));
}

/// A tensor gives a view. A view gives a read-only one, which is of a copy unless it is contiguous.
template <detail::OfObjects X>
auto reshape(X&& x, const Shape& shape) {
  using T = typename std::remove_cvref_t<X>::value_type;
  if constexpr (std::is_same_v<std::remove_cvref_t<X>, Tensor<T>>) {
    return x.view(shape);
  } else {
    return (x.is_contiguous() ? View<const T>(x) : View<const T>(x.copy())).view(shape);
  }
}

template <detail::OfObjects X>
typename X::value_type item(const X& x) {
  return x.view().view(detail::resolve_shape("item", Shape(), x.size()))();
}

template <detail::OfObjects A, detail::OfObjects B>
bool array_equal(const A& a, const B& b) {
  if (a.shape() != b.shape()) return false;
  auto other = b.begin();
  for (const auto& element : a) {
    if (!(element == *other++)) return false;
  }
  return true;
}

inline bool shares_memory(const detail::ObjectArray& a, const detail::ObjectArray& b) {
  return detail::elements_overlap(*positions_of(a), *positions_of(b));
}

/// Strings are quoted, and other elements are written by their `<<`.
template <detail::OfObjects X>
[[nodiscard]] std::string to_string(const X& x, const PrintOptions& options = print_options()) {
  const auto text_at = [&x](std::int64_t position) { return detail::text_of(x.begin()[position], x.ndim() == 0); };
  return detail::lay_out(x.shape(), text_at, options);
}

template <detail::OfObjects X, class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const X& x) {
  return out << to_string(x);
}

}  // namespace weft

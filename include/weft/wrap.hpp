#pragma once

// Views of memory that the caller owns, and must keep alive.

#include <cstdint>
#include <span>  // Declares std::ranges::borrowed_range, and is far lighter than <ranges>.
#include <type_traits>

#include <weft/creation.hpp>

namespace weft {

namespace detail {

/// Row-major if `strides` is null.
NodeRef borrow(DType dtype, const void* data, const Shape& shape, const Strides* strides);
Strides strides_in_elements(const ByteStrides& strides, DType dtype);
bool elements_overlap(const Node& a, const Node& b);

template <class Range>
using BufferElement = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

/// A span, a vector or an array.
template <class Range>
concept Buffer = !Expression<Range> && Element<BufferElement<Range>> && requires(Range& range) { std::size(range); };

}  // namespace detail

/// Row-major elements at `data`.
template <class Pointer>
  requires std::is_pointer_v<Pointer>
auto wrap(const Pointer& data, const Shape& shape) {
  using T = std::remove_pointer_t<Pointer>;
  return View<T>(detail::borrow(dtype_of<T>, data, shape, nullptr));
}

/// `data` points to the first element. Strides may be negative or zero.
template <Element T>
View<T> wrap(T* data, const Shape& shape, const Strides& strides) {
  return View<T>(detail::borrow(dtype_of<T>, data, shape, &strides));
}

template <Element T, std::same_as<ByteStrides> InBytes>
View<T> wrap(T* data, const Shape& shape, const InBytes& strides) {
  return wrap(data, shape, detail::strides_in_elements(strides, dtype_of<T>));
}

/// All the elements of a span, a vector or an array. One extent may be -1.
template <detail::Buffer Range>
auto wrap(Range&& range, const Shape& shape = -1) {
  static_assert(std::ranges::borrowed_range<Range>,
                "weft: wrap borrows, and this temporary is about to die; copy it with from_values");
  return wrap(std::data(range), detail::resolve_shape("wrap", shape, static_cast<std::int64_t>(std::size(range))));
}

/// Whether some element of one tensor or view is also in the other.
template <class A, class RA, class B, class RB>
bool shares_memory(const detail::Stored<A, RA>& a, const detail::Stored<B, RB>& b) {
  return detail::elements_overlap(*node_of(a), *node_of(b));
}

}  // namespace weft

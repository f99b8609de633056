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
/// From `offset` in a buffer of `length` elements. Throws ShapeError if an element would lie outside it.
NodeRef borrow_within(DType dtype, const void* buffer, std::int64_t length, const Shape& shape, const Strides& strides,
                      std::int64_t offset);
Strides strides_in_elements(const char* caller, const ByteStrides& strides, DType dtype);
/// A vector or a matrix as a matrix with these extents, where -1 stands for any. A vector is a column, unless there
/// must be one row.
Layout matrix_layout(const Shape& shape, const Strides& strides, std::int64_t rows, std::int64_t columns);
[[noreturn]] void throw_not_strided();
bool elements_overlap(const Node& a, const Node& b);

template <class Range>
using BufferElement = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

/// Shaped like a std::mdspan.
template <class M>
concept Mdspan = requires(M& m) {
  m.data_handle();
  m.rank();
  m.extent(0);
};

/// A span, a vector or an array.
template <class Range>
concept Buffer = !Expression<Range> && !Mdspan<Range> && Element<BufferElement<Range>> &&
                 requires(Range& range) { std::size(range); };

template <class Range>
constexpr bool check_borrowed() {
  static_assert(std::ranges::borrowed_range<Range>,
                "weft: wrap borrows, and this temporary is about to die; copy it with from_values");
  return true;
}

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
View<T> wrap(T* const& data, const Shape& shape, const Strides& strides) {
  return View<T>(detail::borrow(dtype_of<T>, data, shape, &strides));
}

template <Element T, std::same_as<ByteStrides> InBytes>
View<T> wrap(T* const& data, const Shape& shape, const InBytes& strides) {
  return wrap(data, shape, detail::strides_in_elements("wrap", strides, dtype_of<T>));
}

/// All the elements of a span, a vector or an array. One extent may be -1.
template <detail::Buffer Range>
auto wrap(Range&& range, const Shape& shape = -1) {
  static_assert(detail::check_borrowed<Range>());
  return wrap(std::data(range), detail::resolve_shape("wrap", shape, static_cast<std::int64_t>(std::size(range))));
}

/// Any window on a span, a vector or an array, whose first element is at `offset`. Throws ShapeError if an element
/// would lie outside it.
template <detail::Buffer Range>
auto wrap(Range&& range, const Shape& shape, const Strides& strides, detail::Integer offset = 0) {
  static_assert(detail::check_borrowed<Range>());
  using T = detail::BufferElement<Range>;
  const auto length = static_cast<std::int64_t>(std::size(range));
  return View<T>(detail::borrow_within(dtype_of<T>, std::data(range), length, shape, strides, offset.value));
}

/// `offset` is still in elements.
template <detail::Buffer Range, std::same_as<ByteStrides> InBytes>
auto wrap(Range&& range, const Shape& shape, const InBytes& strides, detail::Integer offset = 0) {
  constexpr DType dtype = dtype_of<detail::BufferElement<Range>>;
  return wrap(static_cast<Range&&>(range), shape, detail::strides_in_elements("wrap", strides, dtype), offset);
}

/// The elements of a std::mdspan, or of anything else with `data_handle()`, `rank()`, `extent(axis)` and
/// `stride(axis)`.
template <detail::Mdspan M>
auto wrap(const M& span) {
  if constexpr (requires { typename M::reference; }) {
    static_assert(std::is_same_v<typename M::reference, decltype(*span.data_handle())>,
                  "weft: wrap takes an mdspan whose accessor reads plain memory");
  }
  if constexpr (requires { span.is_strided(); }) {
    if (!span.is_strided()) detail::throw_not_strided();
  }
  Shape shape;
  Strides strides;
  if constexpr (!requires { requires M::rank() == 0; }) {  // Which has no stride().
    for (decltype(span.rank()) axis = 0; axis < span.rank(); ++axis) {
      shape.push_back(detail::Integer(span.extent(axis)).value);
      strides.push_back(detail::Integer(span.stride(axis)).value);
    }
  }
  return wrap(span.data_handle(), shape, strides);
}

/// Whether some element of one tensor or view is also in the other.
template <class A, class RA, class B, class RB>
bool shares_memory(const detail::Stored<A, RA>& a, const detail::Stored<B, RB>& b) {
  return detail::elements_overlap(*node_of(a), *node_of(b));
}

}  // namespace weft

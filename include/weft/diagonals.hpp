#pragma once

// The diagonals and triangles of matrices, which lie in the last two axes unless others are named. A positive offset
// names a diagonal above the main one.

#include <cstdint>

#include <weft/detail/lazy_types.hpp>
#include <weft/manipulation.hpp>
#include <weft/reduction.hpp>

namespace weft {

namespace detail {

NodeRef lower_triangle(const Argument& x, std::int64_t offset);
NodeRef upper_triangle(const Argument& x, std::int64_t offset);
NodeRef diagonal_node(const char* caller, const Argument& x, std::int64_t offset, const Axes& axes);
NodeRef diag_node(const Argument& x, std::int64_t offset);

}  // namespace detail

/// `x`, with zeros above a diagonal.
template <Expression X>
auto tril(const X& x, detail::Integer offset = 0) {
  return detail::lazy_t<X>(detail::lower_triangle(x, offset.value));
}

/// `x`, with zeros below a diagonal.
template <Expression X>
auto triu(const X& x, detail::Integer offset = 0) {
  return detail::lazy_t<X>(detail::upper_triangle(x, offset.value));
}

/// The two axes give way to a last one, which runs along the diagonal. Stored data gives a view.
template <Expression X>
auto diagonal(X&& x, detail::Integer offset = 0, detail::Integer row_axis = -2, detail::Integer column_axis = -1) {
  return detail::rearranged_t<X>(detail::diagonal_node("diagonal", x, offset.value, {row_axis, column_axis}));
}

/// The sum along a diagonal, in the dtype of `sum`.
template <Expression X>
auto trace(const X& x, detail::Integer offset = 0, detail::Integer row_axis = -2, detail::Integer column_axis = -1) {
  return sum(detail::lazy_t<X>(detail::diagonal_node("trace", x, offset.value, {row_axis, column_axis})), -1);
}

/// Of a vector, the square matrix that has it on a diagonal and zeros elsewhere. Of a matrix, that diagonal.
template <Expression X>
auto diag(const X& x, detail::Integer offset = 0) {
  return detail::lazy_t<X>(detail::diag_node(x, offset.value));
}

}  // namespace weft

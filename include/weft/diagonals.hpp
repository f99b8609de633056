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
NodeRef diagonal_node(const Argument& x, std::int64_t offset, const Axes& axes, const char* caller);
NodeRef diag_node(const Argument& x, std::int64_t offset);

}  // namespace detail

/// `x`, with zeros above a diagonal.
template <Expression X>
auto tril(const X& x, detail::Offset offset = 0) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::lower_triangle, offset.value);
}

/// `x`, with zeros below a diagonal.
template <Expression X>
auto triu(const X& x, detail::Offset offset = 0) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::upper_triangle, offset.value);
}

/// The two axes give way to a last one, which runs along the diagonal. Stored data gives a view.
template <Expression X>
auto diagonal(X&& x, detail::Offset offset = 0, detail::Integer row_axis = -2, detail::Integer column_axis = -1) {
  return detail::rearrange<detail::rearranged_t<X>>(x, detail::diagonal_node, offset.value, Axes{row_axis, column_axis},
                                                    "diagonal");
}

/// The sum along a diagonal, in the dtype of `sum`.
template <Expression X>
auto trace(const X& x, detail::Offset offset = 0, detail::Integer row_axis = -2, detail::Integer column_axis = -1) {
  return sum(detail::rearrange<detail::lazy_t<X>>(x, detail::diagonal_node, offset.value, Axes{row_axis, column_axis},
                                                  "trace"),
             -1);
}

/// Of a vector, the square matrix that has it on a diagonal and zeros elsewhere. Of a matrix, that diagonal.
template <Expression X>
auto diag(const X& x, detail::Offset offset = 0) {
  return detail::rearrange<detail::lazy_t<X>>(x, detail::diag_node, offset.value);
}

}  // namespace weft

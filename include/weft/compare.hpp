#pragma once

// Comparisons of whole tensors.

#include <weft/elementwise.hpp>
#include <weft/eval.hpp>
#include <weft/reduction.hpp>

namespace weft {

namespace detail {

NodeRef close_node(const Term& a, const Term& b, double rtol, double atol);

/// Whether every element that is not masked is true.
template <class X>
bool holds_everywhere(const X& x, Site site) {
  if constexpr (MaskedOperand<X>) {
    return holds_everywhere(filled(x, true), site);
  } else {
    return item<bool>(weft::all(x), site);
  }
}

}  // namespace detail

/// Whether the shapes and all elements are equal. NaN equals nothing, and a masked element anything.
template <Expression A, Expression B>
bool array_equal(const A& a, const B& b, detail::Site site = detail::Site::current()) {
  return a.shape() == b.shape() && detail::holds_everywhere(a == b, site);
}

/// Where `|a - b| <= atol + rtol * |b|`, as in NumPy. An infinity is close only to itself, and NaN to nothing. It is a
/// Lazy<bool>, or masked if an operand is.
template <class A, class B>
  requires detail::Operands<A, B>
auto isclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
  Lazy<bool> close(detail::close_node(detail::values_of(a), detail::values_of(b), rtol, atol));
  if constexpr (detail::MaskedOperand<A> || detail::MaskedOperand<B>) {
    return detail::with_masks(close, a, b);
  } else {
    return close;
  }
}

template <class A, class B>
  requires detail::Operands<A, B>
bool allclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8,
              detail::Site site = detail::Site::current()) {
  return detail::holds_everywhere(isclose(a, b, rtol, atol), site);
}

}  // namespace weft

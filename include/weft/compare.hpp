#pragma once

// Comparisons of whole tensors.

#include <weft/elementwise.hpp>
#include <weft/eval.hpp>
#include <weft/reduction.hpp>

namespace weft {

/// Whether the shapes and all elements are equal. NaN equals nothing.
template <Expression A, Expression B>
bool array_equal(const A& a, const B& b, detail::Site site = detail::Site::current()) {
  return a.shape() == b.shape() && item(weft::all(a == b), site);
}

/// Where `|a - b| <= atol + rtol * |b|`, as in NumPy. An infinity is close only to itself, and NaN to nothing. Lazy.
template <class A, class B>
  requires detail::Operands<A, B>
Lazy<bool> isclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
  using Work = type_of<detail::infer(detail::Op::Divide,
                                     {{dtype_of<element_t<A>>, Scalar<A>}, {dtype_of<element_t<B>>, Scalar<B>}})
                           .result>;
  const Lazy<Work> x = a;  // NOLINT(performance-unnecessary-copy-initialization)
  const Lazy<Work> y = b;  // NOLINT(performance-unnecessary-copy-initialization)
  return (abs(x - y) <= atol + rtol * abs(y) && isfinite(y)) || x == y;
}

template <class A, class B>
  requires detail::Operands<A, B>
bool allclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8,
              detail::Site site = detail::Site::current()) {
  return item(weft::all(isclose(a, b, rtol, atol)), site);
}

}  // namespace weft

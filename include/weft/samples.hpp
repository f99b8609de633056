#pragma once

// Functions that are known by their samples or their coefficients: interpolating, differentiating, integrating and
// evaluating them. All are lazy.

#include <concepts>
#include <initializer_list>
#include <optional>

#include <weft/detail/reals.hpp>
#include <weft/sorting.hpp>

namespace weft {

struct InterpOptions {
  std::optional<double> left{}, right{};  ///< The values beyond the samples. By default those at their ends.
  std::optional<double> period{};         ///< If given, `xp` may have any order, and there is nothing beyond it.
};

/// The order, 1 or 2, to which `gradient` is accurate at the ends.
struct EdgeOrder {
  explicit constexpr EdgeOrder(int order) : value(order) {}
  int value;
};

namespace detail {

constexpr DType interp_dtype(DType x, DType xp, DType fp) { return median_dtype(result_type(result_type(x, xp), fp)); }
constexpr DType sampled_dtype(DType y, DType x) { return median_dtype(result_type(y, x)); }
constexpr DType polynomial_dtype(DType coefficients, DType x) { return result_type(coefficients, x); }

/// A scalar is weak, and counts as this other operand.
template <class X, class Beside>
using array_or_t = std::conditional_t<Scalar<X>, Beside, X>;

NodeRef make_interp(const Term& x, const Argument& xp, const Argument& fp, const InterpOptions& options);
NodeRef make_slopes(const Argument& y, const Term& spacing, Bound axis, EdgeOrder order);
NodeRef make_trapezoid(const Argument& y, const Term& spacing, std::int64_t axis);
NodeRef make_polyval(const Term& coefficients, const Term& x, DType dtype);

}  // namespace detail

/// At each `x`, the straight line between the neighbouring points (`xp`, `fp`). `xp` is a vector that does not
/// decrease. The axes of `fp` before its last are a batch, and come first in the result.
template <Operand X, Expression Xp, Expression Fp>
auto interp(const X& x, const Xp& xp, const Fp& fp, const InterpOptions& options = {}) {
  return detail::lazy_by_t<detail::interp_dtype, detail::array_or_t<X, Xp>, Xp, Fp>(
      detail::make_interp(x, xp, fp, options));
}

/// With the points in braces, as doubles.
template <Operand X>
auto interp(const X& x, std::initializer_list<detail::Number> xp, std::initializer_list<detail::Number> fp,
            const InterpOptions& options = {}) {
  return weft::interp(x, Lazy<double>(detail::Reals(xp).node), Lazy<double>(detail::Reals(fp).node), options);
}

/// The slope along an axis, by central differences. `spacing` is the step, or a vector of positions. The axis may be
/// left out for a vector.
template <Expression Y, Operand Spacing = int>
auto gradient(const Y& y, const Spacing& spacing = 1, detail::Bound axis = none, EdgeOrder order = EdgeOrder(1)) {
  return detail::lazy_by_t<detail::sampled_dtype, Y, detail::array_or_t<Spacing, Y>>(
      detail::make_slopes(y, spacing, axis, order));
}

template <Expression Y, Operand Spacing>
auto gradient(const Y& y, const Spacing& spacing, EdgeOrder order) {
  return weft::gradient(y, spacing, none, order);
}

/// The integral along an axis, by the trapezoidal rule. `spacing` is the step, a vector of positions, or positions in
/// the shape of `y`.
template <Expression Y, Operand Spacing>
auto trapezoid(const Y& y, const Spacing& spacing, detail::Integer axis) {
  return detail::lazy_by_t<detail::sampled_dtype, Y, detail::array_or_t<Spacing, Y>>(
      detail::make_trapezoid(y, spacing, axis.value));
}

template <Expression Y, Operand Spacing>
  requires(!detail::Integral<Spacing>)
auto trapezoid(const Y& y, const Spacing& spacing) {
  return weft::trapezoid(y, spacing, -1);
}

/// With a step of 1.
template <Expression Y>
auto trapezoid(const Y& y, detail::Integer axis = -1) {
  return weft::trapezoid(y, 1, axis);
}

/// The polynomial at `x`, by Horner's rule. The coefficients lie along the first axis, the highest power's first.
template <Expression P, Operand X>
auto polyval(const P& coefficients, const X& x) {
  if constexpr (Scalar<X>) {
    using Result = detail::lazy_of<element_t<decltype(coefficients * x)>>;
    return Result(detail::make_polyval(coefficients, x, (coefficients * x).dtype()));
  } else {
    return detail::lazy_by_t<detail::polynomial_dtype, P, X>(
        detail::make_polyval(coefficients, x, result_type(coefficients.dtype(), x.dtype())));
  }
}

/// Coefficients in braces take the dtype of `x`, or double if that is an integer.
template <Expression X>
auto polyval(std::initializer_list<detail::Number> coefficients, const X& x) {
  return detail::lazy_by_t<detail::median_dtype, X>(
      detail::make_polyval(detail::Reals(coefficients), x, detail::median_dtype(x.dtype())));
}

}  // namespace weft

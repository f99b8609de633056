#pragma once

#include <type_traits>

#include <weft/detail/advice.hpp>
#include <weft/dtype.hpp>

namespace weft {

/// The base of tensors, views and expressions. Through it, argument-dependent lookup finds weft's operators.
class ExpressionBase {
 public:
  template <int = 0>
  explicit operator bool() const
      WEFT_MISTAKE("weft: a tensor is not true or false; use item(all(x)), item(any(x)), array_equal or allclose");
};

/// A tensor, a view, a Lazy or an unevaluated expression.
template <class X>
concept Expression = __is_base_of(ExpressionBase, std::remove_cvref_t<X>);

/// A C++ number: an arithmetic type, a 16-bit float or a std::complex.
template <class X>
concept Scalar = std::is_arithmetic_v<std::remove_cvref_t<X>> || Element<std::remove_cvref_t<X>>;

template <class X>
concept Operand = Expression<X> || Scalar<X>;

namespace detail {

/// Operands of which at least one is weft's, so that `exp(1.0)` is left to <cmath>.
template <class... Xs>
concept Operands = (Operand<Xs> && ...) && (Expression<Xs> || ...);

template <class X>
struct ElementOf {
  using type = std::conditional_t<std::is_same_v<X, long double>, double, X>;
};
template <Expression X>
struct ElementOf<X> {
  using type = typename X::value_type;
};

}  // namespace detail

/// The element type of an operand.
template <Operand X>
using element_t = typename detail::ElementOf<std::remove_cvref_t<X>>::type;

}  // namespace weft

// Calls `macro` with each compound assignment, its plain operator and its op.
// clang-format off
#define WEFT_FOR_EACH_COMPOUND(macro) \
  macro(+=, +, Add) macro(-=, -, Subtract) macro(*=, *, Multiply) macro(/=, /, Divide) macro(%=, %, Remainder) \
  macro(<<=, <<, LeftShift) macro(>>=, >>, RightShift) macro(&=, &, BitwiseAnd) \
  macro(|=, |, BitwiseOr) macro(^=, ^, BitwiseXor)
// clang-format on

#pragma once

// The operators. They broadcast, promote as NumPy 2 does, and take a scalar on either side.

#include <weft/detail/capture.hpp>

namespace weft {

#define WEFT_BINARY_OPERATOR(symbol, op)                                                      \
  template <class A, class B>                                                                 \
    requires detail::Operands<A, B>                                                           \
  auto operator symbol(A&& a, B&& b) {                                                        \
    return detail::make_expression<detail::Op::op>(static_cast<A&&>(a), static_cast<B&&>(b)); \
  }

#define WEFT_UNARY_OPERATOR(symbol, op)                                  \
  template <Expression X>                                                \
  auto operator symbol(X&& x) {                                          \
    return detail::make_expression<detail::Op::op>(static_cast<X&&>(x)); \
  }

WEFT_BINARY_OPERATOR(+, Add)
WEFT_BINARY_OPERATOR(-, Subtract)
WEFT_BINARY_OPERATOR(*, Multiply)
/// True division: integers give double.
WEFT_BINARY_OPERATOR(/, Divide)
/// Has the sign of the divisor, as in NumPy.
WEFT_BINARY_OPERATOR(%, Remainder)
WEFT_BINARY_OPERATOR(<<, LeftShift)
WEFT_BINARY_OPERATOR(>>, RightShift)
WEFT_BINARY_OPERATOR(&, BitwiseAnd)
WEFT_BINARY_OPERATOR(|, BitwiseOr)
WEFT_BINARY_OPERATOR(^, BitwiseXor)
WEFT_BINARY_OPERATOR(&&, LogicalAnd)
WEFT_BINARY_OPERATOR(||, LogicalOr)
WEFT_BINARY_OPERATOR(==, Equal)
WEFT_BINARY_OPERATOR(!=, NotEqual)
WEFT_BINARY_OPERATOR(<, Less)
WEFT_BINARY_OPERATOR(<=, LessEqual)
WEFT_BINARY_OPERATOR(>, Greater)
WEFT_BINARY_OPERATOR(>=, GreaterEqual)

WEFT_UNARY_OPERATOR(+, Positive)
WEFT_UNARY_OPERATOR(-, Negative)
WEFT_UNARY_OPERATOR(~, BitwiseInvert)
WEFT_UNARY_OPERATOR(!, LogicalNot)

#define WEFT_CONTAINER_OPERATOR(symbol)                                                           \
  template <int = 0>                                                                              \
  void operator symbol(detail::SomeExpression a, detail::SomeContainer b) WEFT_CONTAINER_MISTAKE; \
  template <int = 0>                                                                              \
  void operator symbol(detail::SomeContainer a, detail::SomeExpression b) WEFT_CONTAINER_MISTAKE;

WEFT_CONTAINER_OPERATOR(+)
WEFT_CONTAINER_OPERATOR(-)
WEFT_CONTAINER_OPERATOR(*)
WEFT_CONTAINER_OPERATOR(/)

/// On a Lazy, an AnyLazy or a MaskedLazy, `y += x` is `y = y + x`: it rebinds, and writes no elements.
#define WEFT_REBINDING_OPERATOR(compound, symbol, op)                \
  template <class L, Operand X, class Rebound = typename L::Rebound> \
  Rebound& operator compound(L & lazy, X && x) {                     \
    Rebound& target = lazy;                                          \
    return target = Rebound(target symbol static_cast<X&&>(x));      \
  }

WEFT_FOR_EACH_COMPOUND(WEFT_REBINDING_OPERATOR)

#undef WEFT_REBINDING_OPERATOR
#undef WEFT_CONTAINER_OPERATOR
#undef WEFT_BINARY_OPERATOR
#undef WEFT_UNARY_OPERATOR

}  // namespace weft

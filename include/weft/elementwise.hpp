#pragma once

// The elementwise functions, under the names of the array API standard. All are lazy.

#include <utility>

#include <weft/operators.hpp>

namespace weft {

#define WEFT_UNARY(name, op)                                             \
  template <Expression X>                                                \
  auto name(X&& x) {                                                     \
    return detail::make_expression<detail::Op::op>(static_cast<X&&>(x)); \
  }

#define WEFT_BINARY(name, op)                                                                 \
  template <class A, class B>                                                                 \
    requires detail::Operands<A, B>                                                           \
  auto name(A&& a, B&& b) {                                                                   \
    return detail::make_expression<detail::Op::op>(static_cast<A&&>(a), static_cast<B&&>(b)); \
  }

WEFT_BINARY(add, Add)
WEFT_BINARY(subtract, Subtract)
WEFT_BINARY(multiply, Multiply)
WEFT_BINARY(divide, Divide)
WEFT_BINARY(floor_divide, FloorDivide)
WEFT_BINARY(remainder, Remainder)
WEFT_UNARY(negative, Negative)
WEFT_UNARY(positive, Positive)
WEFT_UNARY(abs, Abs)
WEFT_UNARY(sign, Sign)
WEFT_UNARY(square, Square)
WEFT_UNARY(reciprocal, Reciprocal)
WEFT_BINARY(maximum, Maximum)
WEFT_BINARY(minimum, Minimum)

WEFT_UNARY(floor, Floor)
WEFT_UNARY(ceil, Ceil)
WEFT_UNARY(trunc, Trunc)
/// Halves go to the even neighbour.
WEFT_UNARY(round, Round)

WEFT_BINARY(bitwise_and, BitwiseAnd)
WEFT_BINARY(bitwise_or, BitwiseOr)
WEFT_BINARY(bitwise_xor, BitwiseXor)
WEFT_UNARY(bitwise_invert, BitwiseInvert)
WEFT_BINARY(bitwise_left_shift, LeftShift)
WEFT_BINARY(bitwise_right_shift, RightShift)

WEFT_BINARY(equal, Equal)
WEFT_BINARY(not_equal, NotEqual)
WEFT_BINARY(less, Less)
WEFT_BINARY(less_equal, LessEqual)
WEFT_BINARY(greater, Greater)
WEFT_BINARY(greater_equal, GreaterEqual)
WEFT_BINARY(logical_and, LogicalAnd)
WEFT_BINARY(logical_or, LogicalOr)
WEFT_BINARY(logical_xor, LogicalXor)
WEFT_UNARY(logical_not, LogicalNot)

WEFT_UNARY(isfinite, IsFinite)
WEFT_UNARY(isinf, IsInf)
WEFT_UNARY(isnan, IsNan)
WEFT_UNARY(signbit, SignBit)
WEFT_BINARY(copysign, CopySign)
WEFT_BINARY(nextafter, NextAfter)

WEFT_UNARY(sqrt, Sqrt)
WEFT_UNARY(rsqrt, Rsqrt)
WEFT_UNARY(cbrt, Cbrt)
WEFT_BINARY(hypot, Hypot)
WEFT_UNARY(exp, Exp)
WEFT_UNARY(exp2, Exp2)
WEFT_UNARY(expm1, Expm1)
WEFT_UNARY(log, Log)
WEFT_UNARY(log1p, Log1p)
WEFT_UNARY(log2, Log2)
WEFT_UNARY(log10, Log10)
WEFT_BINARY(logaddexp, LogAddExp)
WEFT_UNARY(sigmoid, Sigmoid)

WEFT_UNARY(erf, Erf)
/// `1 - erf(x)`, with all its digits where that is tiny.
WEFT_UNARY(erfc, Erfc)
WEFT_UNARY(erfinv, Erfinv)
WEFT_UNARY(gamma, Gamma)
/// Keeps a number from reaching glibc's `gamma`, which is the logarithm.
void gamma(double) = delete;  // weft: for a number, use std::tgamma
/// `log(abs(gamma(x)))`.
WEFT_UNARY(lgamma, Lgamma)
/// The slope of `lgamma`.
WEFT_UNARY(digamma, Digamma)

WEFT_UNARY(sin, Sin)
WEFT_UNARY(cos, Cos)
WEFT_UNARY(tan, Tan)
WEFT_UNARY(asin, Asin)
WEFT_UNARY(acos, Acos)
WEFT_UNARY(atan, Atan)
WEFT_BINARY(atan2, Atan2)
WEFT_UNARY(sinh, Sinh)
WEFT_UNARY(cosh, Cosh)
WEFT_UNARY(tanh, Tanh)
WEFT_UNARY(asinh, Asinh)
WEFT_UNARY(acosh, Acosh)
WEFT_UNARY(atanh, Atanh)

/// `a + b * i`, from two real operands.
WEFT_BINARY(make_complex, Complex)

#undef WEFT_UNARY
#undef WEFT_BINARY

/// `a * b + c`, rounded once.
template <class A, class B, class C>
  requires detail::Operands<A, B, C>
auto fma(A&& a, B&& b, C&& c) {
  return detail::make_expression<detail::Op::Fma>(std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
}

/// `a` where the condition is not zero, and `b` elsewhere.
template <class Condition, class A, class B>
  requires detail::Operands<Condition, A, B>
auto where(Condition&& condition, A&& a, B&& b) {
  return detail::make_expression<detail::Op::Where>(std::forward<Condition>(condition), std::forward<A>(a),
                                                    std::forward<B>(b));
}

/// Converts to `T`. Integers wrap; a float is truncated and saturates, NaN giving 0. A complex number gives its real
/// part, or as a bool whether it is not zero.
template <Element T, Expression X>
auto astype(X&& x) {
  return detail::make_expression<detail::Op::Cast, dtype_of<T>>(std::forward<X>(x));
}

/// The same, to a dtype that is known at run time.
template <Expression X>
auto astype(const X& x, DType dtype) {
  if constexpr (detail::MaskedOperand<X>) {
    return detail::with_masks(astype(detail::values_of(x), dtype), x);
  } else {
    return AnyLazy(detail::to_node(x, dtype));
  }
}

/// Converts to `T` as pixel formats do: rounds half to even, and clamps.
template <Element T, Expression X>
auto saturate(X&& x) {
  return detail::make_expression<detail::Op::Saturate, dtype_of<T>>(std::forward<X>(x));
}

namespace detail {
template <class X>
concept MayBeComplex = ComplexElement<element_t<X>> || DynamicOperand<X>;
}  // namespace detail

/// A real number is its own real part and its own conjugate.
template <Expression X>
auto real(X&& x) {
  constexpr detail::Op op = detail::MayBeComplex<X> ? detail::Op::Real : detail::Op::Positive;
  return detail::make_expression<op>(std::forward<X>(x));
}

template <Expression X>
auto conj(X&& x) {
  constexpr detail::Op op = detail::MayBeComplex<X> ? detail::Op::Conj : detail::Op::Positive;
  return detail::make_expression<op>(std::forward<X>(x));
}

/// The imaginary part, which is zero for a real number.
template <Expression X>
auto imag(X&& x) {
  if constexpr (detail::MayBeComplex<X>) {
    return detail::make_expression<detail::Op::Imag>(std::forward<X>(x));
  } else if constexpr (detail::MaskedOperand<X>) {
    return detail::with_masks(imag(detail::values_of(x)), x);
  } else {
    return where(false, std::forward<X>(x), false);
  }
}

/// The angle from the positive real axis, in [-pi, pi].
template <Expression X>
auto angle(const X& x) {
  return atan2(imag(x), real(x));
}

namespace detail {

NodeRef scalar_power(const Argument& base, Number exponent, DType result);

template <DType exponent>
constexpr DType power_dtype(DType base) {
  return infer(Op::Pow, {{base, false}, {exponent, true}}).result;
}

/// A bound beyond an integer dtype's range limits nothing, so it need not fit.
template <bool is_low, class Limit>
decltype(auto) clip_bound([[maybe_unused]] DType dtype, Limit&& limit) {
  if constexpr (Integral<std::remove_cvref_t<Limit>>) {
    using Wide = type_of<integer_dtype(8, std::is_signed_v<std::remove_cvref_t<Limit>>)>;
    const Wide bound = limit;
    if (!is_integer(dtype)) return Wide{bound};
    if (is_low && std::cmp_less(bound, lowest_integer(dtype))) return static_cast<Wide>(lowest_integer(dtype));
    if (!is_low && std::cmp_greater(bound, highest_integer(dtype))) return static_cast<Wide>(highest_integer(dtype));
    return Wide{bound};
  } else {
    return std::forward<Limit>(limit);
  }
}

template <class X>
concept ClipBound = Operand<X> || std::is_same_v<std::remove_cvref_t<X>, None>;

}  // namespace detail

/// The scalar exponents 2, 3, 0.5 and -1 become products, a root and a quotient. An integer to a negative scalar power
/// throws TypeError.
template <class A, class B>
  requires detail::Operands<A, B>
auto pow(A&& base, B&& exponent) {
  if constexpr (!Scalar<B>) {
    return detail::make_expression<detail::Op::Pow>(std::forward<A>(base), std::forward<B>(exponent));
  } else if constexpr (detail::MaskedOperand<A>) {
    return detail::with_masks(pow(detail::values_of(base), exponent), base);
  } else {
    constexpr auto rule = detail::power_dtype<dtype_of<element_t<B>>>;
    return detail::lazy_by_t<rule, A>(detail::scalar_power(base, exponent, rule(base.dtype())));
  }
}

/// Limits each element to [low, high]; `_` leaves a side open. As in NumPy, NaN stays NaN and `high` wins if low >
/// high.
template <Expression X, detail::ClipBound Low, detail::ClipBound High = None>
auto clip(X&& x, [[maybe_unused]] Low&& low, [[maybe_unused]] High&& high = {}) {
  if constexpr (Operand<Low>) {
    return clip(maximum(std::forward<X>(x), detail::clip_bound<true>(x.dtype(), std::forward<Low>(low))), none,
                std::forward<High>(high));
  } else if constexpr (Operand<High>) {
    return minimum(std::forward<X>(x), detail::clip_bound<false>(x.dtype(), std::forward<High>(high)));
  } else {
    return positive(std::forward<X>(x));
  }
}

}  // namespace weft

// expm1, the hyperbolic functions and pow in float32.

#include <array>
#include <numbers>

#include "graph/math/constants.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/portable/single.hpp"

namespace weft::math::portable::single {
namespace {

/// x = n ln 2 + r.
struct Reduced {
  Value power;  ///< 2^(n + shift).
  Value r;
};

/// Takes for n the whole number nearest to `guide` / ln 2.
Reduced reduced(Value x, Value guide, int shift) {
  const double rounder = format.rounder() + format.exponent_bias + shift;
  const Value rounded = multiply_add(guide, std::numbers::log2e, rounder);
  return {from_bits(bits_of(rounded) << format.fraction_bits),
          subtract_multiple(x, rounded - rounder, constants_of(x.dtype).ln2_parts)};
}

/// (exp(|x|) + sign * exp(-|x|)) / 2, by the addition theorems, which need no division.
Value hyperbolic(Value x, int sign) {
  constexpr std::array sinh_terms = {1.0 / 6, 1.0 / 120, 1.0 / 5040};
  constexpr std::array cosh_terms = {1.0 / 2, 1.0 / 24, 1.0 / 720};
  const Value bounded = pick_less(88, fabs(x));
  const auto [power, r] = reduced(bounded, bounded, 0);
  // 2^-n, or 0 for the largest n.
  const Value inverse = from_bits(bits_of(constant(x, 0x1p127)) - bits_of(power));
  // The function and its derivative at n ln 2.
  const Value value = multiply_add(inverse, sign, power) * 0.5;
  const Value slope = power - value;
  const Value square = r * r;
  const Value even = value * (square * polynomial(square, cosh_terms));
  return value + multiply_add(slope, odd_polynomial(r, square, sinh_terms), even);
}

/// Far past overflow and underflow, but within the range of a product of two normal floats.
constexpr double exp2_limit = 250;

/// 2^(high + low), where |high| < `exp2_limit`.
Value exp2_of(Pair x) {
  const double rounder = format.rounder() + 2 * format.exponent_bias;
  const Value rounded = x.high + rounder;
  const Value r = (x.high - (rounded - rounder)) + x.low;
  // 2^n as two factors, since one float cannot span both subnormal results and overflow.
  const Value exponents = bits_of(rounded) << format.fraction_bits;
  const Value first = (exponents >> 1) & format.exponent_mask();
  return polynomial(r, single_constants().exp2) * from_bits(first) * from_bits(exponents - first);
}

/// base^y, for a `base` without a sign. It gives NaN for 0^0, 1^inf and inf^0.
Value unsigned_pow(Value base, Value y) {
  const Pair logarithm = log2_in_parts(base);
  const Value high = where(base == 0, -infinity, where(base < infinity, logarithm.high, base));
  const Value product = high * y;
  const Value usual = exp2_of({product, multiply_add(logarithm.low, y, multiply_add(high, y, -product))});
  // The second choice is 0, infinity or NaN.
  return where(fabs(product) < exp2_limit, usual, pick_greater(0, product * infinity));
}

}  // namespace

Value expm1(Value x) {
  // Beyond these bounds the result is -1 or overflows.
  const Value bounded = clamp(x, -20, 89);
  // An n of 1 or -1 would cancel too much below this size. The power is halved because 2^128 is not a float.
  const auto [half_power, r] = reduced(bounded, where(fabs(x) < 0.41, 0, bounded), -1);
  const Value excess = multiply_add(r * r, polynomial(r, single_constants().expm1), r);
  return identity_near_zero(x, multiply_add(half_power, excess, half_power - 0.5) * 2);
}

Value pow(Value x, Value y) {
  const Value base = fabs(x);
  const Value size = where((y == 0) | (base == 1), 1, unsigned_pow(base, y));
  const Value is_odd = fabs(multiply_add(trunc(y * 0.5), -2, y)) == 1;
  const Value is_undefined = (x < 0) & (base < infinity) & (trunc(y) != y);
  return where(is_undefined, not_a_number, where(is_odd, with_sign_of(size, x), size));
}

Value sinh(Value x) { return with_sign_of(hyperbolic(x, -1), x); }

Value cosh(Value x) { return hyperbolic(x, 1); }

}  // namespace weft::math::portable::single

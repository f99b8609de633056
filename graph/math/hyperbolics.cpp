#include <cmath>
#include <numbers>

#include "graph/math/constants.hpp"
#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"

namespace weft::math {
namespace {

/// sinh or cosh. SLEEF overflows as soon as exp(x) nearly does, though the result is half that. So far out,
/// |f(x)| = 2 f(x / 2)^2.
Value call_without_early_overflow(Routine routine, Value x) {
  const Value is_huge = fabs(x) > std::log(format_of(x.dtype).largest) - 1;
  const Value y = call(routine, where(is_huge, x * 0.5, x));
  return where(is_huge, (y + y) * fabs(y), y);
}

/// asinh or acosh. SLEEF overflows when x^2 does. So far out both are log(2x), and so f(x) = 2 f(sqrt(x / 2)).
Value call_without_squaring(Routine routine, Value x) {
  if (x.dtype == DType::Float64 && has_fma(x)) return call(routine, x);  // Those inline forms have no such limit.
  const Value is_huge = fabs(x) > std::sqrt(format_of(x.dtype).largest) / 2;
  const Value y = call(routine, where(is_huge, with_sign_of(sqrt(fabs(x) * 0.5), x), x));
  return where(is_huge, y + y, y);
}

}  // namespace

Value sinh(Value x) { return call_without_early_overflow(Routine::Sinh, x); }

Value cosh(Value x) { return call_without_early_overflow(Routine::Cosh, x); }

Value tanh(Value x) {
  const FloatFormat format = format_of(x.dtype);
  const Constants& constants = constants_of(x.dtype);
  // By this bound, the numerator and the denominator below round to the same float.
  const Value bounded = pick_less((format.fraction_bits + 6) * std::numbers::ln2 / 2, fabs(x));

  // |x| = n ln 2 / 2 + r. The low bits of `rounded` are the exponent of 2^n / 2.
  const double rounder = format.rounder() + format.exponent_bias - 1;
  const Value rounded = multiply_add(bounded, 2 * std::numbers::log2e, rounder);
  // One part of ln 2 is enough: its error grows with n, but tanh flattens faster.
  const Value r = multiply_add(rounded - rounder, -std::numbers::ln2 / 2, bounded);

  // With c = r coth(r), exp(2r) = (c + r) / (c - r), which turns (exp(2x) - 1) / (exp(2x) + 1) into the ratio below.
  // It is r / c for n = 0, so nothing cancels near 0, and r < c keeps it from passing 1.
  const Value c = polynomial(r * r, constants.coth);
  const Value growth = from_bits(bits_of(rounded) << format.fraction_bits) - 0.5;
  const Value sum = c + r;
  return with_sign_of(multiply_add(growth, sum, r) / multiply_add(growth, sum, c), x);
}

Value asinh(Value x) { return identity_near_zero(x, call_without_squaring(Routine::Asinh, x)); }

Value acosh(Value x) { return call_without_squaring(Routine::Acosh, x); }

}  // namespace weft::math

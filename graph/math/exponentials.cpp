// exp, pow, and the S-shaped functions other than tanh.

#include <numbers>
#include <vector>

#include "graph/math/constants.hpp"
#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"

namespace weft::math {
namespace {

/// Added to a number, it leaves in the low bits the nearest integer plus twice (the exponent's bias + 1).
double exponent_rounder(Value x) {
  const FloatFormat format = format_of(x.dtype);
  return format.first_without_fraction() + 2 * (format.exponent_bias + 1);
}

/// 2^n exp(r), for |r| <= ln 2 / 2, where `rounded` is n plus that rounder.
Value scaled_exp(Value rounded, Value r) {
  const FloatFormat format = format_of(r.dtype);
  // 2^n as two factors, since one float cannot span both subnormal results and overflow. Each is twice too large.
  const Value exponents = bits_of(rounded) << format.fraction_bits;
  const Value first_factor = (exponents >> 1) & format.exponent_mask();
  const Value second_factor = exponents - first_factor;
  std::vector<double> quarter_exp;
  for (const double coefficient : constants_of(r.dtype).exp) quarter_exp.push_back(coefficient / 4);
  return polynomial(r, quarter_exp) * from_bits(first_factor) * from_bits(second_factor);
}

/// exp(x), for an `x` that is NaN or between the two bounds below.
Value bounded_exp(Value x) {
  const Constants& constants = constants_of(x.dtype);
  const double rounder = exponent_rounder(x);
  const Value rounded = multiply_add(x, std::numbers::log2e, rounder);
  if (!has_fma(x)) return scaled_exp(rounded, subtract_multiple(x, rounded - rounder, constants.ln2_parts));
  // Taking off the rounder costs an instruction anyway. Let it also multiply n, exactly, by an integer, and ln 2 need
  // not be subtracted in two parts.
  const Value multiple = multiply_add(rounded, constants.ln2_multiple, -rounder * constants.ln2_multiple);
  return scaled_exp(rounded, multiply_add(multiple, -constants.ln2_fraction, x));
}

/// Far past underflow, where both factors of 2^n are exactly 0. A masked softmax is mostly exp(-inf), and a product
/// that underflows can take a CPU a hundred cycles.
double lowest_argument(Value x) { return -2 * (format_of(x.dtype).exponent_bias + 1) * std::numbers::ln2; }

double highest_argument(Value x) { return (format_of(x.dtype).exponent_bias + 2) * std::numbers::ln2; }

}  // namespace

Value exp(Value x) { return bounded_exp(clamp(x, lowest_argument(x), highest_argument(x))); }

Value exp2(Value x) {
  const int bias = format_of(x.dtype).exponent_bias;
  const Value bounded = clamp(x, -2 * (bias + 1), bias + 2);
  const Value rounded = bounded + exponent_rounder(x);
  return scaled_exp(rounded, (bounded - (rounded - exponent_rounder(x))) * std::numbers::ln2);
}

Value exp_of_minus_abs(Value x) { return bounded_exp(pick_greater(lowest_argument(x), -fabs(x))); }

Value float_pow(Value x, Value y) {
  const Value power = call(Routine::Pow, x, y);
  if (x.dtype == DType::Float32) return power;
  // SLEEF overflows a millionth short of the largest double. The square of half the power does so only in the last ULP.
  const Value is_suspect = (fabs(power) == infinity) & (fabs(y) > 0.5);
  const Value root = call_if(is_suspect, power, Routine::Pow, fabs(x), y * 0.5);
  return where(y == 1, x, where(is_suspect, with_sign_of(root * root, power), power));
}

Value sigmoid(Value x) {
  // 1 / (1 + exp(-x)) overflows to 0 while the true value is still a subnormal.
  const Value small = exp_of_minus_abs(x);
  return where(x < 0, small, 1) / (1 + small);
}

Value erf(Value x) {
  // odd / hypot(odd, even) cannot leave [-1, 1], and as it nears either end it forgets the errors of both polynomials.
  // A plain ratio of polynomials takes more terms, and its roundings add up to 6 ULP.
  const Constants& constants = constants_of(x.dtype);
  const Value bounded = clamp(x, -constants.erf_limit, constants.erf_limit);
  const Value square = bounded * bounded;
  // The constant term is 1, and adding it last saves a rounding.
  const Value odd = multiply_add(bounded, square * polynomial(square, constants.erf_odd.subspan(1)), bounded);
  const Value even = polynomial(square, constants.erf_even);
  return odd / sqrt(multiply_add(even, even, odd * odd));
}

}  // namespace weft::math

// Exponentials, logarithms and powers.

#include <cmath>

#include "graph/complex/formulas.hpp"

namespace weft::complex_math {
namespace {

Value smaller_part(Complex z) { return pick_less(fabs(z.real), fabs(z.imaginary)); }

/// |z|^2 - 1, with the rounding errors of both squares put back, since near the unit circle all else cancels.
Value excess_over_one(Complex z) {
  const Value larger = larger_part(z);
  const Value smaller = smaller_part(z);
  const Value first = larger * larger;
  const Value second = smaller * smaller;
  return (first - 1) + second + fma(larger, larger, -first) + fma(smaller, smaller, -second);
}

/// log|z|. `excess` is |z|^2 - 1, and is used only near the unit circle.
Value log_of_modulus(Complex z, Value excess) {
  const Value larger = larger_part(z);
  const Value ratio = where(larger == 0, 0, smaller_part(z) / larger);
  const Value is_near_one = (larger >= 0.5) & (larger < 2);
  const Value usual = log(where(is_near_one, 1, larger)) + 0.5 * log1p(where(is_near_one, excess, ratio * ratio));
  return where(isinf(z), infinity, usual);
}

/// NumPy multiplies out whole exponents below this, so that the powers of i are exact.
constexpr int whole_exponent_limit = 100;

/// For an `exponent` that is whole, not 0, and of a magnitude below the limit.
Complex whole_power(Complex base, Value exponent) {
  const Value count = convert(fabs(exponent), DType::Int32);
  Complex power = base;
  Complex square = base;
  for (int bit = 2; bit < whole_exponent_limit; bit *= 2) {
    square = square * square;
    // The first factor is not multiplied by 1, which would turn an infinite part into NaN.
    power = where((count & bit) == 0, power, where((count & (bit - 1)) == 0, square, power * square));
  }
  return where(exponent < 0, constant(base, 1) / power, power);
}

}  // namespace

Complex exp(Complex z) {
  const auto [x, y] = z;
  // exp(x) can overflow where its products with the sine and the cosine do not, so far out it is applied in halves.
  const Value is_huge = x > std::log(format_of(x.dtype).largest) - 1;
  const Value growth = exp(where(is_huge, x * 0.5, x));
  const Complex usual = scaled(scaled({cos(y), sin(y)}, growth), where(is_huge, growth, 1));
  const Complex without_angle = where(x < 0, {constant(x, 0), copysign(0, y)}, constant(z, infinity, not_a_number));
  const auto [real, imaginary] = where(isinf(x) & ~isfinite(y), without_angle, usual);
  return {real, where(y == 0, y, imaginary)};
}

Complex expm1(Complex z) {
  const auto [x, y] = z;
  const Complex whole = exp(z);
  // cos(y) - 1 = -2 sin(y / 2)^2, which does not cancel.
  const Value half_sine = sin(y * 0.5);
  const Value near_zero = expm1(x) * cos(y) - 2 * half_sine * half_sine;
  return {where(fabs(x) < 1, near_zero, whole.real - 1), whole.imaginary};
}

Complex log(Complex z) { return {log_of_modulus(z, excess_over_one(z)), atan2(z.imaginary, z.real)}; }

Complex log1p(Complex z) {
  const auto [x, y] = z;
  const Complex moved{1 + x, y};
  // That sum has lost the digits of a small x.
  const Value excess = where(larger_part(z) < 0.5, fma(y, y, x * (2 + x)), excess_over_one(moved));
  return {log_of_modulus(moved, excess), atan2(y, moved.real)};
}

Complex pow(Complex base, Complex exponent) {
  if (base.real.dtype == DType::Float32) {  // The exponent magnifies the logarithm's rounding error.
    return convert(pow(convert(base, DType::Float64), convert(exponent, DType::Float64)), DType::Float32);
  }
  const auto [x, y] = exponent;
  const Value is_whole = (y == 0) & (trunc(x) == x) & (fabs(x) < whole_exponent_limit);
  const Complex usual = where(is_whole, whole_power(base, x), exp(exponent * log(base)));
  const Complex of_zero = where(x > 0, constant(base, 0), constant(base, not_a_number, not_a_number));
  return where(is_zero(exponent), constant(base, 1), where(is_zero(base), of_zero, usual));
}

}  // namespace weft::complex_math

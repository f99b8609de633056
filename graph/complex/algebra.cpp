// Products, quotients and roots.

#include <cmath>

#include "graph/complex/formulas.hpp"

namespace weft::complex_math {
namespace {

/// Smith's way to divide, which squares nothing: the divisor's smaller part over its larger, and its squared modulus
/// over its larger part.
struct Divisor {
  explicit Divisor(Complex z) : is_mostly_real(fabs(z.real) >= fabs(z.imaginary)) {
    const auto [larger, smaller] = where(is_mostly_real, z, swapped(z));
    ratio = smaller / larger;
    size = larger + smaller * ratio;
  }

  Value is_mostly_real;
  Value ratio{};
  Value size{};
};

/// `factor` to the `power`, where `factor` is a power of 4 that keeps the modulus of `factor * z` from overflowing or
/// from losing digits as a subnormal.
Value safe_scale(Complex z, double power) {
  const math::FloatFormat format = format_of(z.real.dtype);
  const double growth = std::ldexp(1.0, 2 * format.fraction_bits);
  const Value size = larger_part(z);
  const Value unless_huge = where(size < 4 * format.smallest_normal, std::pow(growth, power), constant(size, 1));
  return where(size > format.largest / 4, std::pow(0.25, power), unless_huge);
}

}  // namespace

Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

Complex operator/(Complex a, Complex b) {
  const Divisor divisor(b);
  const auto [x, y] = a;
  const auto [x_ratio, y_ratio] = scaled(a, divisor.ratio);
  const Complex turned = where(divisor.is_mostly_real, {x + y_ratio, y - x_ratio}, {x_ratio + y, y_ratio - x});
  return where(is_zero(b), scaled(a, infinity), scaled(turned, 1 / divisor.size));
}

Complex reciprocal(Complex z) {
  const Divisor divisor(z);
  const Value major = 1 / divisor.size;
  const Value minor = divisor.ratio / divisor.size;
  return where(divisor.is_mostly_real, {major, -minor}, {minor, -major});
}

Value abs(Complex z) {
  // Not the op hypot, which takes five times as long for half an ULP. Scaling keeps the squares within range.
  const int bias = format_of(z.real.dtype).exponent_bias;
  const double limit = std::ldexp(1.0, 3 * bias / 8);
  const Value size = fabs(z.real) + fabs(z.imaginary);
  const auto by_size = [&](double if_tiny) {
    return where(size > limit, 1 / if_tiny, where(size < 1 / limit, if_tiny, constant(size, 1)));
  };
  const auto [x, y] = scaled(z, by_size(limit * limit));
  return where(isinf(z), infinity, sqrt(x * x + y * y) * by_size(1 / (limit * limit)));
}

Complex sign(Complex z) {
  const auto [x, y] = scaled(z, safe_scale(z, 1));
  const Value modulus = abs(Complex{x, y});
  // One infinite part gives the direction. Two do not.
  const Complex along_axis = where(isinf(x), {copysign(1, x), constant(x, 0)}, {constant(x, 0), copysign(1, y)});
  const Complex direction = where(isinf(x) ^ isinf(y), along_axis, {x / modulus, y / modulus});
  return where(modulus == 0, constant(z, 0), direction);
}

Complex sqrt(Complex z) {
  const auto [x, y] = z;
  const Complex safe = scaled(z, safe_scale(z, 1));
  // The larger part of the root comes from a sum of like signs, and the smaller from 2 * real * imaginary = y.
  const Value larger = sqrt((fabs(safe.real) + abs(safe)) * 0.5) * safe_scale(z, -0.5);
  const Value smaller = where(larger == 0, 0, fabs(y) / (larger + larger));
  const Complex root = where(x < 0, {smaller, larger}, {larger, smaller});
  const auto [real, imaginary] = where(isinf(y), constant(z, infinity, infinity), root);
  return {real, copysign(imaginary, y)};
}

}  // namespace weft::complex_math

// The inverse circular and hyperbolic functions, after Kahan's "Branch cuts for complex elementary functions". Each is
// worked out above the real axis and then mirrored, so the sign of a zero picks the side of a cut.

#include <cmath>
#include <numbers>

#include "graph/complex/formulas.hpp"

namespace weft::complex_math {
namespace {

/// Whether the products of the roots below, which are as large as z, could overflow.
Value is_near_overflow(Complex z) { return larger_part(z) > format_of(z.real.dtype).largest / 4; }

/// The roots of 1 - z and 1 + z, for a z above the real axis. Asin and acos both follow from them.
struct Roots {
  explicit Roots(Complex z) {
    // So far out, a quarter of z has the same angle, and is less high by ln 4.
    const Value is_huge = is_near_overflow(z);
    const auto [x, y] = where(is_huge, scaled(z, 0.25), z);
    below = sqrt(Complex{1 - x, -y});
    above = sqrt(Complex{1 + x, y});
    const Value usual = asinh(below.real * above.imaginary - below.imaginary * above.real);
    height = where(isinf(z), infinity, where(is_huge, usual + 2 * std::numbers::ln2, usual));
  }

  Complex below{};
  Complex above{};
  Value height{};  ///< The magnitude of the imaginary part of either function.
};

}  // namespace

Complex asin(Complex z) {
  const Value x = fabs(z.real);
  const Value y = fabs(z.imaginary);
  const auto [below, above, height] = Roots({x, y});
  const Value run = below.real * above.real - below.imaginary * above.imaginary;
  const Value angle = where(x == 0, 0, atan2(x, where(isinf(z) | is_near_overflow(z), y, run)));
  return {copysign(angle, z.real), copysign(height, z.imaginary)};
}

Complex acos(Complex z) {
  const Value x = z.real;
  const Value y = fabs(z.imaginary);
  const auto [below, above, height] = Roots({x, y});
  const Value is_infinite = isinf(z);
  const Value turn = atan2(where(is_infinite, y, below.real), where(is_infinite, x, above.real));
  const Value angle = where(x == 0, std::numbers::pi / 2, where(is_infinite, turn, 2 * turn));
  return {angle, -copysign(height, z.imaginary)};
}

Complex acosh(Complex z) {
  const Complex turned = acos(z);
  return {fabs(turned.imaginary), where(isnan(z.imaginary), turned.real, copysign(turned.real, z.imaginary))};
}

Complex atanh(Complex z) {
  const Value x = fabs(z.real);
  const Value y = fabs(z.imaginary);
  const math::FloatFormat format = format_of(x.dtype);
  const Value gap = 1 - x;
  // Beside the pole, y^2 underflows.
  const Value is_at_pole = (gap == 0) & (y < 4 * std::sqrt(format.smallest_normal));
  const Value beside_pole = 0.5 * (std::numbers::ln2 - log(where(is_at_pole, y, 1)));
  const Complex usual{where(is_at_pole, beside_pole, 0.25 * log1p(4 * x / (gap * gap + y * y))),
                      0.5 * atan2(2 * y, gap * (1 + x) - y * y)};

  // Before the squares overflow, atanh(z) has become 1 / z + i pi / 2.
  const Value is_huge = isinf(z) | (larger_part(z) > std::sqrt(format.largest) / 4);
  const Complex far{where(isinf(z), 0, 0.5 * reciprocal(scaled({x, y}, 0.5)).real),
                    where(isnan(y), y, std::numbers::pi / 2)};
  const auto [real, imaginary] = where(is_huge, far, usual);
  return {copysign(where(x == 0, 0, real), z.real), copysign(imaginary, z.imaginary)};
}

}  // namespace weft::complex_math

// The hyperbolic functions, from which the circular ones follow.

#include <cmath>
#include <numbers>

#include "graph/complex/formulas.hpp"

namespace weft::complex_math {
namespace {

/// The products of sinh(x) and cosh(x) with the cosine and the sine of an angle.
class Hyperbolic {
 public:
  explicit Hyperbolic(Value x) : x_(x) {
    // Either function can overflow where a product does not. So far out, f(x) = f(x / 2) * 2 cosh(x / 2).
    const Value is_huge = fabs(x) > std::log(format_of(x.dtype).largest) - 1;
    reduced_ = where(is_huge, x * 0.5, x);
    rest_ = where(is_huge, 2 * cosh(reduced_), 1);
  }

  /// An infinite x stays infinite, even if the angle is unknown.
  [[nodiscard]] Value times_cosine(Op function, Value angle) const {
    return product(function, where(isinf(x_) & ~isfinite(angle), 1, cos(angle)));
  }
  [[nodiscard]] Value times_sine(Op function, Value angle) const { return product(function, sin(angle)); }

 private:
  /// A factor of 0 is exact, so it wins over an infinity or a NaN.
  [[nodiscard]] Value product(Op function, Value circular) const {
    const Value hyperbolic = apply(function, reduced_);
    const Value zero = where(isnan(hyperbolic) | isnan(circular), 0, copysign(0, hyperbolic) * copysign(0, circular));
    return where((hyperbolic == 0) | (circular == 0), zero, hyperbolic * circular * rest_);
  }

  Value x_;
  Value reduced_{};
  Value rest_{};
};

}  // namespace

Complex sinh(Complex z) {
  const Hyperbolic hyperbolic(z.real);
  return {hyperbolic.times_cosine(Op::Sinh, z.imaginary), hyperbolic.times_sine(Op::Cosh, z.imaginary)};
}

Complex cosh(Complex z) {
  const Hyperbolic hyperbolic(z.real);
  return {hyperbolic.times_cosine(Op::Cosh, z.imaginary), hyperbolic.times_sine(Op::Sinh, z.imaginary)};
}

Complex tanh(Complex z) {
  // Kahan's form, from "Branch cuts for complex elementary functions": nothing cancels, even beside the poles.
  const auto [x, y] = z;
  const Value tangent = tan(y);
  const Value secant_squared = 1 + tangent * tangent;
  const Value s = sinh(x);
  const Value denominator = 1 + secant_squared * s * s;
  const Complex usual{secant_squared * sqrt(1 + s * s) * s / denominator, tangent / denominator};

  // From here on the real part rounds to 1, and sinh(x)^2 is on its way to overflow.
  const Value is_flat = (fabs(x) > (format_of(x.dtype).fraction_bits + 6) * std::numbers::ln2 / 2) & isfinite(y);
  const Value tail = where(isfinite(y), 4 * tangent / secant_squared * exp(-2 * fabs(x)), copysign(0, y));
  const auto [real, imaginary] = where(is_flat | isinf(x), {copysign(1, x), tail}, usual);
  return {where(x == 0, x, real), where(y == 0, y, imaginary)};
}

}  // namespace weft::complex_math

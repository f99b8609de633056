// The cube root, the error function's complement and inverse, and the gamma function and its kin. derive_special.py
// has what each polynomial stands for.

#include <cmath>
#include <numbers>

#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/special_coefficients.hpp"

namespace weft::math {
namespace {

using Polynomial = std::span<const double>;

Polynomial for_dtype(Value x, Polynomial narrow, Polynomial wide) { return x.dtype == DType::Float32 ? narrow : wide; }

Value polynomial_in_ratio(Value x, double centre, Polynomial coefficients) {
  return polynomial((x - centre) / (x + centre), coefficients);
}

/// What rounding `x * x` loses.
Value error_of_square(Value x) {
  if (has_fma(x)) return multiply_add(x, x, -(x * x));
  const double splitter = std::ldexp(1.0, (format_of(x.dtype).fraction_bits + 2) / 2) + 1;
  const Value high = x * splitter - (x * splitter - x);
  const Value low = x - high;
  return high * high - x * x + 2 * high * low + low * low;
}

/// sin(pi r) / pi, for |r| <= 1/2.
Value sin_of_half_turns(Value r) { return multiply_add(r * r * r, polynomial(r * r, special::float64::sinc), r); }

/// A magnitude below 1 is moved up by 1, where the approximations hold.
struct Raised {
  explicit Raised(Value x) : size(fabs(x)), is_small(size < 1), value(where(is_small, size + 1, size)) {}
  [[nodiscard]] Value fraction() const { return size - round(size); }

  Value size, is_small, value;
};

Value wide_lgamma(Value x) {
  const Raised raised(x);
  const auto [a, is_small, z] = raised;
  const Value log_a = log(pick_greater(0x1p-1074, a));
  // The factors come from `a`, since adding 1 has rounded.
  const Value zeros = where(is_small, a, a - 2) * (a - 1);
  const Value moderate = zeros * polynomial_in_ratio(z, 3, special::float64::lgamma_small) / (z + 3);
  const Value inverse = 1 / z;
  constexpr double stirlings_constant = 0x1.acfe390c97d69p-2;  // log(2 pi) / 2 - 1 / 2
  const Value rest =
      multiply_add(inverse, polynomial(inverse * inverse, special::float64::lgamma_large), stirlings_constant);
  const Value of_raised = where(a < 8, moderate, multiply_add(a - 0.5, log_a - 1, rest));

  const Value is_negative = x < 0;
  const Value sine = fabs(sin_of_half_turns(raised.fraction()));
  const Value divisor = where(is_small, sine, sine * a);
  const Value reflected = -(log(where(is_negative & (divisor > 0), divisor, 1)) + of_raised);
  const Value is_pole = (a == infinity) | ((x <= 0) & (sine == 0));
  return where(is_pole, infinity, where(is_negative, reflected, where(is_small, of_raised - log_a, of_raised)) + 0);
}

Value wide_gamma(Value x) {
  const Raised raised(x);
  const auto [a, is_small, unbounded] = raised;
  const Value z = pick_less(200, unbounded);
  // gamma(z) = root * rest. The whole power would overflow before the result does.
  const Value root = call(Routine::Pow, z, (z - 0.5) * 0.5);
  const Value rest = root * exp(-z) * polynomial_in_ratio(z, 4, special::float64::gamma);
  const Value whole = root * rest;

  const Value sine = sin_of_half_turns(raised.fraction());
  const Value is_odd = round(a) * 0.5 != floor(round(a) * 0.5);
  const Value reflected = where(is_odd, constant(x, 1), -1) / (sine * where(is_small, rest, rest * z)) / root;
  // The factorials are exact as far as the error leaves no doubt of them.
  const Value positive = where(is_small, whole / x, where((sine == 0) & (z < 18), round(whole), whole));
  return where(x < 0, nan_if(sine == 0, reflected), positive);
}

Value wide_digamma(Value x) {
  const Raised raised(x);
  const auto [a, is_small, z] = raised;
  const Value of_raised = log(z) - polynomial_in_ratio(pick_less(0x1p100, z), 4, special::float64::digamma) / z;
  const Value r = raised.fraction();
  const Value cotangent = std::numbers::pi * sin_of_half_turns(0.5 - fabs(r)) / sin_of_half_turns(r);
  const Value reflected = nan_if(r == 0, where(is_small, of_raised, of_raised + 1 / a) + cotangent);
  return where(x < 0, reflected, where(is_small, of_raised - 1 / x, of_raised));
}

/// These functions lose digits to powers and to cancellation, which float32 cannot spare.
Value in_double(Value (*function)(Value), Value x) { return convert(function(convert(x, DType::Float64)), x.dtype); }

}  // namespace

Value cbrt(Value x) {
  const FloatFormat format = format_of(x.dtype);
  const Value is_subnormal = fabs(x) < format.smallest_normal;
  const Value bits = bits_of(fabs(x) * where(is_subnormal, 0x1p54, constant(x, 1)));
  // |x| = 8^n m, with m from 1 to 8. Integers pass through the low bits of floats, which AVX2 cannot convert.
  const double rounder = format.first_without_fraction();
  const Value exponent = from_bits((bits >> format.fraction_bits) | bits_of(constant(x, rounder))) - rounder;
  const Value n = floor((exponent - (format.exponent_bias - 1.5)) * (1.0 / 3) - 1.0 / 3);
  const auto biased = [&](Value power) {
    return bits_of(power + (rounder + format.exponent_bias)) << format.fraction_bits;
  };
  const Value m = from_bits((bits & (format.exponent_unit() - 1)) | biased(exponent - format.exponent_bias - 3 * n));

  // A step of Halley's method, and one of Newton's, whose small correction makes the root of a cube exact.
  const Value guess = polynomial(m - 4, for_dtype(x, special::float32::cbrt, special::float64::cbrt));
  const Value cube = guess * guess * guess;
  const Value near = guess * (cube + 2 * m) / (2 * cube + m);
  const Value root = multiply_add(m / (near * near) - near, 1.0 / 3, near);
  const Value magnitude = root * from_bits(biased(where(is_subnormal, n - 18, n)));
  return where((x != 0) & (fabs(x) < infinity), with_sign_of(magnitude, x), x);
}

Value erfc(Value x) {
  const Value a = pick_less(x.dtype == DType::Float32 ? 11 : 28, fabs(x));
  const Value scaled =
      polynomial_in_ratio(a, 3, for_dtype(x, special::float32::erfc, special::float64::erfc)) / multiply_add(a, 2, 1);
  const Value tail = multiply_add(scaled, -error_of_square(a), scaled) * exp_of_minus_abs(a * a);
  const Value below_one = where(a < 0.25 / format_of(x.dtype).first_without_fraction(), 1, pick_less(1, tail));
  return where(x < 0, 2 - below_one, below_one);
}

// In the variable that M. Giles proposed.
Value erfinv(Value x) {
  const Value gap = has_fma(x) ? multiply_add(-x, x, 1) : (1 - x) * (1 + x);
  const Value w = fabs(log(where(gap > 0, gap, 1)));
  const Value root = sqrt(w);
  Value tail = polynomial(root - 3, for_dtype(x, special::float32::erfinv_tail, special::float64::erfinv_tail));
  if (x.dtype == DType::Float64) tail = where(w > 16, polynomial(root - 5, special::float64::erfinv_far), tail);
  const Value middle =
      polynomial(w - 2, for_dtype(x, special::float32::erfinv_middle, special::float64::erfinv_middle));
  return nan_if(gap < 0, x * where(gap == 0, infinity, where(w > 4, tail, middle)));
}

Value lgamma(Value x) { return in_double(wide_lgamma, x); }
Value gamma(Value x) { return in_double(wide_gamma, x); }
Value digamma(Value x) { return in_double(wide_digamma, x); }

}  // namespace weft::math

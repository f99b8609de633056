// Logarithms and expm1 in float64 to about one ULP, and the hyperbolic functions that follow from them. They carry a
// second word only where digits would cancel.

#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/portable/routines.hpp"

namespace weft::math::portable {
namespace {

// What rounding to double takes from each constant.
constexpr double log2e_rest = 0x1.777d0ffda0d24p-56;
constexpr double log10e_rest = 0x1.95355baaafad3p-57;
constexpr double log10_of_2 = 0x1.34413509f79ffp-2;
constexpr double log10_of_2_rest = -0x1.9dc1da994fd21p-59;

/// Beyond this, adding 1 to a square changes nothing.
constexpr double huge = 0x1p28;

/// log(x) = n log(2) + rest.
struct Logarithm {
  /// For a positive, normal and finite `x.high`.
  explicit Logarithm(Pair x) {
    const FloatFormat format = format_of(DType::Float64);
    const Value offset = bits_of(x.high) - std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
    const Value exponent = offset & ~(format.exponent_unit() - 1);
    // AVX2 can neither shift nor convert a signed 64-bit integer. Flipping the sign of the 12-bit n adds 2048 to it.
    const double base = format.first_without_fraction() + 2048;
    n = from_bits((offset >> format.fraction_bits) ^ std::bit_cast<std::uint64_t>(base)) - base;

    // log(1 + f) = f - f^2 / 2 + s (f^2 / 2 + 2s^2 / 3 + 2s^4 / 5...), where s = f / (2 + f).
    const Value f = from_bits(bits_of(x.high) - exponent) - 1;
    const Value s = f / (f + 2);
    const Value square = s * s;
    std::vector<double> coefficients;
    for (int power = 3; power <= 21; power += 2) coefficients.push_back(2.0 / power);
    const Value half = f * 0.5;
    rest.high = multiply_add(-half, f, f);
    rest.low = multiply_add(s, multiply_add(square, polynomial(square, coefficients), half * f),
                            multiply_add(-half, f, f - rest.high));
    if (x.low.builder == nullptr) return;
    // This adds low / high, since 1 / (1 + f) = 1 - 2s + 2s^2...
    constexpr double half_inverse[] = {0.5, -1, 1, -1};
    const Value twice_scaled = x.low * from_bits(std::bit_cast<std::uint64_t>(2.0) - exponent);
    rest.low = multiply_add(twice_scaled, polynomial(s, half_inverse), rest.low);
  }

  /// n * (unit + unit_rest) + fraction.
  [[nodiscard]] Value total(double unit, double unit_rest, Pair fraction) const {
    const Value sum = multiply_add(n, unit, fraction.high);
    return sum + ((multiply_add(n, unit, -sum) + fraction.high) + multiply_add(n, unit_rest, fraction.low));
  }
  [[nodiscard]] Value natural() const { return total(std::numbers::ln2, ln2_rest, rest); }

  Value n{};
  Pair rest{};
};

Logarithm logarithm_of(Value x) {
  const Value is_subnormal = x < std::numeric_limits<double>::min();
  Logarithm logarithm({where(is_subnormal, x * 0x1p54, x), {}});
  logarithm.n = logarithm.n - where(is_subnormal, constant(x, 54), 0);
  return logarithm;
}

/// log(x + sqrt(x^2 + offset)), for a finite x that is not negative.
Value log_of_sum_with_root(Value x, double offset) {
  const Value square = x * x;
  const Pair under = exact_sum(square, constant(x, offset));
  const Value root = sqrt(multiply_add(x, x, offset));
  const Value residue = multiply_add(-root, root, under.high) + (under.low + multiply_add(x, x, -square));
  // The larger of the two comes first.
  const Value sum = x + root;
  const Value lost = offset > 0 ? x - (sum - root) : root - (sum - x);
  const Value is_huge = x > huge;
  Logarithm logarithm({where(is_huge, x, sum), where(is_huge | (root == 0), 0, lost + residue / (root + root))});
  logarithm.n = logarithm.n + where(is_huge, constant(x, 1), 0);
  return logarithm.natural();
}

}  // namespace

Value log2(Value x) {
  const Logarithm logarithm = logarithm_of(x);
  return with_edges_of_log(x, logarithm.total(1, 0, times(logarithm.rest, std::numbers::log2e, log2e_rest)));
}

Value log10(Value x) {
  const Logarithm logarithm = logarithm_of(x);
  const Pair fraction = times(logarithm.rest, std::numbers::log10e, log10e_rest);
  return with_edges_of_log(x, logarithm.total(log10_of_2, log10_of_2_rest, fraction));
}

Value log1p(Value x) {
  const Pair sum = exact_sum(constant(x, 1), x);
  return identity_near_zero(x, with_edges_of_log(sum.high, Logarithm(sum).natural()));
}

Value asinh(Value x) {
  const Value is_usual = (fabs(x) < infinity) & (fabs(x) > 0x1p-27);
  return where(is_usual, copysign(log_of_sum_with_root(fabs(x), 1), x), x);
}

Value acosh(Value x) { return nan_if(~(x >= 1), where(x == infinity, x, log_of_sum_with_root(x, -1))); }

Value atanh(Value x) {
  const Value size = fabs(x);
  const Value above = 1 + size;
  const Value below = 1 - size;
  const Value inverse = 1 / below;
  const Value ratio = above * inverse;
  const Value residue =
      multiply_add(-ratio, (1 - below) - size, multiply_add(-ratio, below, above) + (size - (above - 1)));
  const Value usual = where(size == 1, infinity, Logarithm({ratio, residue * inverse}).natural() * 0.5);
  return nan_if(~(size <= 1), where(size < 0x1p-27, x, copysign(usual, x)));
}

Value expm1(Value x) {
  // x = n log(2) + r. The low bits of `rounded` are the exponent of 2^n / 2, which unlike 2^n cannot overflow.
  const FloatFormat format = format_of(x.dtype);
  const double rounder = format.rounder() + format.exponent_bias - 1;
  const Value bounded = clamp(x, -40, 710);
  const Value rounded = multiply_add(bounded, std::numbers::log2e, rounder);
  const Value n = rounded - rounder;
  const Value r = multiply_add(n, -std::numbers::ln2, bounded);
  const Value r_rest = n * -ln2_rest;
  std::vector<double> coefficients = {0.5};
  for (int power = 3; power <= 14; ++power) coefficients.push_back(coefficients.back() / power);
  const Value square = r * r;
  const Value series = polynomial(r, coefficients);
  const Value tail = multiply_add(square, series, multiply_add(r_rest, multiply_add(square, series, r), r_rest));

  const Value scale = from_bits(bits_of(rounded) << format.fraction_bits);
  const Value step = scale - 0.5;
  const Value linear = multiply_add(scale, r, step);
  const Value half = linear + multiply_add(scale, tail, multiply_add(scale, r, step - linear));
  return identity_near_zero(x, half + half);
}

Value sinh(Value x) {
  const Value excess = expm1(fabs(x));
  return copysign(where(excess == infinity, excess, (excess + excess / (excess + 1)) * 0.5), x);
}

Value cosh(Value x) {
  const Value power = expm1(fabs(x)) + 1;
  return multiply_add(power, 0.5, 0.5 / power);
}

}  // namespace weft::math::portable

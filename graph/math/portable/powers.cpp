// Logarithms and exponentials in pairs, which round about once, and what follows from them.

#include <limits>
#include <numbers>
#include <vector>

#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/portable/routines.hpp"

namespace weft::math::portable {
namespace {

// What rounding to double takes from each constant.
constexpr double ln2_rest = 0x1.abc9e3b39803fp-56;
constexpr double log2e_rest = 0x1.777d0ffda0d24p-56;
constexpr double log10e_rest = 0x1.95355baaafad3p-57;
constexpr double two_thirds_rest = 0x1.5555555555555p-55;

Value rounded(Pair x) { return x.high + x.low; }

Pair plus(Pair a, Pair b) {
  const Pair sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

/// For a positive, finite x.
Pair log_in_parts(Value x) {
  const Value is_subnormal = x < std::numeric_limits<double>::min();
  const Value normal = where(is_subnormal, x * 0x1p54, x);
  const Value fraction = from_bits((bits_of(normal) & 0x000FFFFFFFFFFFFF) | 0x3FF0000000000000);
  const Value is_high = fraction > std::numbers::sqrt2;
  const Value m = where(is_high, fraction * 0.5, fraction);
  const Value n =
      convert(exponent_of(normal), x.dtype) + convert(is_high, x.dtype) - convert(is_subnormal, x.dtype) * 54;

  // log(m) = 2s + 2s^3/3 + 2s^5/5..., where s = (m - 1) / (m + 1).
  const Pair divisor = exact_sum(m, constant(m, 1));
  const Value inverse = 1 / divisor.high;
  const Value rough = (m - 1) * inverse;
  const Pair s{rough, multiply_add(-rough, divisor.low, multiply_add(-rough, divisor.high, m - 1)) * inverse};
  const Pair square = times(s, s.high, s.low);
  std::vector<double> coefficients;
  for (int power = 5; power <= 27; power += 2) coefficients.push_back(2.0 / power);
  const Value square_value = rounded(square);
  const Pair factor = exact_sum(constant(m, 2.0 / 3), square_value * polynomial(square_value, coefficients));
  const Pair rest = times(times(square, s.high, s.low), factor.high, factor.low + two_thirds_rest);
  return plus(times({n, constant(n, 0)}, std::numbers::ln2, ln2_rest), plus({s.high * 2, s.low * 2}, rest));
}

/// (high + low) * first * second. One factor could not span both subnormal results and overflow.
struct Scaled {
  Pair value;
  Value first, second;
};

Scaled exp_in_parts(Pair x) {
  constexpr double beyond_range = 800;
  const Value bounded = pick_less(pick_greater(x.high, -beyond_range), beyond_range);
  const Value n = round(bounded * std::numbers::log2e);
  const Pair r = exact_sum(multiply_add(n, -std::numbers::ln2, bounded),
                           multiply_add(n, -ln2_rest, where(bounded == x.high, x.low, 0)));
  std::vector<double> coefficients = {1.0 / 6};
  for (int power = 4; power <= 15; ++power) coefficients.push_back(coefficients.back() / power);
  const Pair square = times(r, r.high, r.low);
  const Value tail = multiply_add(square.high * r.high, polynomial(r.high, coefficients), square.low * 0.5);
  const Pair linear = exact_sum(constant(n, 1), r.high);
  const Pair sum = exact_sum(linear.high, square.high * 0.5);
  const Value exponent = primitive(Op::ConvertInRange, DType::Int64, {n});
  return {{sum.high, (linear.low + sum.low) + (tail + r.low)},
          power_of_two(exponent >> 1),
          power_of_two(exponent - (exponent >> 1))};
}

/// It does not keep a NaN.
Value exp_of(Pair x) {
  const auto [value, first, second] = exp_in_parts(x);
  return rounded(value) * first * second;
}

/// log(high + low), for a positive, finite sum.
Value log_of(Pair x) {
  const Pair logarithm = log_in_parts(x.high);
  const Value ratio = x.low / x.high;
  return rounded(plus(logarithm, {ratio, ratio * ratio * -0.5}));
}

/// The square root of a pair that is not negative.
Pair root_of(Pair x) {
  const Value root = sqrt(x.high);
  return {root, where(root == 0, 0, (multiply_add(-root, root, x.high) + x.low) / (root + root))};
}

/// log(x + sqrt(x^2 + offset)), for a finite x that is not negative.
Value log_of_sum_with_root(Value x, double offset) {
  const Value zero = constant(x, 0);
  return log_of(plus({x, zero}, root_of(plus(times({x, zero}, x, 0), {constant(x, offset), zero}))));
}

}  // namespace

Value log(Value x) { return with_edges_of_log(x, rounded(log_in_parts(x))); }

Value log2(Value x) { return with_edges_of_log(x, rounded(times(log_in_parts(x), std::numbers::log2e, log2e_rest))); }

Value log10(Value x) {
  return with_edges_of_log(x, rounded(times(log_in_parts(x), std::numbers::log10e, log10e_rest)));
}

Value log1p(Value x) {
  const Pair sum = exact_sum(constant(x, 1), x);
  return identity_near_zero(x, with_edges_of_log(sum.high, log_of(sum)));
}

Value expm1(Value x) {
  const auto [value, first, second] = exp_in_parts({x, constant(x, 0)});
  const Pair sum = exact_sum(value.high * first * second, constant(x, -1));
  const Value usual = sum.high + multiply_add(value.low * first, second, sum.low);
  constexpr double where_one_is_lost = 700;
  return identity_near_zero(x, nan_if(x != x, where(x > where_one_is_lost, rounded(value) * first * second, usual)));
}

Value pow(Value x, Value y) {
  const Value base = fabs(x);
  const Value is_extreme = (base == 0) | (base == infinity) | (fabs(y) == infinity);
  const Value extreme = where((base > 1) ^ (y < 0), constant(x, infinity), 0);
  const Value size = where(base == 1, 1, where(is_extreme, extreme, exp_of(times(log_in_parts(base), y, 0))));
  const Value is_whole = floor(y) == y;
  const Value is_odd = is_whole & (floor(y * 0.5) != y * 0.5);
  const Value is_undefined = (x != x) | (y != y) | ((x < 0) & (base != infinity) & ~is_whole);
  return where((y == 0) | (x == 1), 1, nan_if(is_undefined, where(is_odd, with_sign_of(size, x), size)));
}

Value sinh(Value x) {
  const Value excess = expm1(fabs(x));
  return copysign(where(excess == infinity, excess, (excess + excess / (excess + 1)) * 0.5), x);
}

Value cosh(Value x) {
  const Value power = exp_of({fabs(x), constant(x, 0)});
  return nan_if(x != x, multiply_add(power, 0.5, 0.5 / power));
}

Value asinh(Value x) {
  const Value is_usual = (fabs(x) < infinity) & (fabs(x) > 0x1p-27);
  return where(is_usual, copysign(log_of_sum_with_root(fabs(x), 1), x), x);
}

Value acosh(Value x) { return nan_if(~(x >= 1), where(x == infinity, x, log_of_sum_with_root(x, -1))); }

Value atanh(Value x) {
  const Value size = fabs(x);
  const Pair above = exact_sum(constant(x, 1), size);
  const Pair below = exact_sum(constant(x, 1), -size);
  const Value ratio = above.high / below.high;
  const Value rest = multiply_add(-ratio, below.low, multiply_add(-ratio, below.high, above.high) + above.low);
  const Value usual = where(size == 1, infinity, log_of({ratio, rest / below.high}) * 0.5);
  return nan_if(~(size <= 1), where(size < 0x1p-27, x, copysign(usual, x)));
}

}  // namespace weft::math::portable

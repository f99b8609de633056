// The logarithm and the exponential in pairs, which round about once, as pow needs.

#include <limits>
#include <numbers>
#include <vector>

#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/portable/routines.hpp"

namespace weft::math::portable {
namespace {

/// What rounding to double takes from 2 / 3.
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

/// It does not keep a NaN.
Value exp_of(Pair x) {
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
  // One factor could not span both subnormal results and overflow.
  return rounded({sum.high, (linear.low + sum.low) + (tail + r.low)}) * power_of_two(exponent >> 1) *
         power_of_two(exponent - (exponent >> 1));
}

}  // namespace

Value log(Value x) { return with_edges_of_log(x, rounded(log_in_parts(x))); }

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

}  // namespace weft::math::portable

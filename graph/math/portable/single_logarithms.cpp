// Logarithms in float32, and the inverse hyperbolic functions, which follow from log1p.

#include <bit>
#include <cstdint>
#include <numbers>
#include <optional>

#include "graph/math/constants.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/portable/single.hpp"

namespace weft::math::portable::single {
namespace {

constexpr std::uint32_t bits_of_number(double number) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(number));
}

/// The n that puts x / 2^n between `lowest` and twice that, times 2^23, which is what it adds to the bits of a float.
Value exponent_bits(Value x, double lowest) {
  return (bits_of(x) - bits_of_number(lowest)) & ~(format.exponent_unit() - 1);
}

Value signed_to_float(Value bits) { return convert(convert(bits, DType::Int32), DType::Float32); }

/// numerator / x in one subtraction, up to an eighth too large: enough to scale a rounding error. `numerator` is a
/// power of two.
Value rough_quotient(double numerator, Value x) {
  return from_bits((bits_of_number(numerator) + bits_of_number(1)) - bits_of(x));
}

/// A positive, finite number as 2^n (1 + f), where 1 + f lies between sqrt(1/2) and sqrt(2).
struct Factors {
  Value n, f;
};

Factors factors_of(Value x) {
  const Value is_subnormal = x < format.smallest_normal;
  const Value normal = where(is_subnormal, x * format.first_without_fraction(), x);
  const Value exponent = exponent_bits(normal, std::numbers::sqrt2 / 2);
  const Value offset = where(is_subnormal, constant(x, -format.fraction_bits), 0);
  return {multiply_add(signed_to_float(exponent), 1 / format.first_without_fraction(), offset),
          from_bits(bits_of(normal) - exponent) - 1};
}

/// scale * log(x). `log_of_two` is its value at 2.
Value scaled_log(Value x, double scale, double log_of_two) {
  const auto [n, f] = factors_of(x);
  // All that is small is summed first, so that only the last two steps round by much.
  const Value slope = multiply_add(f * polynomial(f, single_constants().log), scale, rest_of(scale));
  const Value small = log_of_two == 1 ? f * slope : multiply_add(f, slope, n * rest_of(log_of_two));
  return with_edges_of_log(x, multiply_add(n, log_of_two, multiply_add(f, scale, small)));
}

/// log(1 + x + low), for -1 < x < 2^126 and a `low` of about an ULP of x.
Value usual_log1p(Value x, std::optional<Value> low = std::nullopt) {
  // 1 + x = 2^n (1 + f). The rounded sum only chooses n. With 1 + f from 3/4 to 3/2, f comes exactly from x.
  const Value sum = x + 1;
  const Value exponent = exponent_bits(sum, 0.75);
  const Value scale = from_bits(bits_of_number(1) - exponent);
  const Value f = multiply_add(x, scale, scale - 1);
  const Value curve = polynomial(f, single_constants().log1p);
  const Value rest =
      low ? f + multiply_add(f * f, curve, *low * rough_quotient(1, sum)) : multiply_add(f * f, curve, f);
  return multiply_add(signed_to_float(exponent), std::numbers::ln2 / format.first_without_fraction(), rest);
}

}  // namespace

Value log(Value x) { return scaled_log(x, 1, std::numbers::ln2); }

Value log2(Value x) { return scaled_log(x, std::numbers::log2e, 1); }

Value log10(Value x) { return scaled_log(x, std::numbers::log10e, std::numbers::ln2 * std::numbers::log10e); }

Pair log2_in_parts(Value x) {
  // log2(1 + f) = slope * atanh(s), where s = f / (2 + f). The terms after the first are at most a hundredth of it, so
  // only that one needs two parts.
  constexpr double slope = 2 * std::numbers::log2e;
  const auto [n, f] = factors_of(x);
  const Value inverse = 1 / (f + 2);
  const Value s = f * inverse;
  const Value s_rest = multiply_add(-s, f, multiply_add(s, -2, f)) * inverse;
  const Value square = s * s;
  const Value high = multiply_add(s, slope, n);
  const Value lost = multiply_add(s_rest, multiply_add(square, slope, slope), multiply_add(s, slope, n - high));
  const Value tail = multiply_add(square, polynomial(square, single_constants().log2_ratio), rest_of(slope));
  return ordered_sum(high, multiply_add(s, tail, lost));
}

Value log1p(Value x) { return with_edges_of_log(x + 1, usual_log1p(x)); }

Value asinh(Value x) {
  // log1p(|x| + (sqrt(x^2 + 1) - 1)). The subtraction cancels, so what the square and the root lost is put back.
  const Value size = fabs(x);
  const Value square = multiply_add(x, x, 1);
  const Value root = sqrt(square);
  const Value lost = multiply_add(-root, root, square) + multiply_add(x, x, 1 - square);
  const Value excess = multiply_add(lost, rough_quotient(0.5, root), root - 1);
  const Pair sum = ordered_sum(size, excess);
  return where(size < infinity, with_sign_of(usual_log1p(sum.high, sum.low), x), x);
}

Value acosh(Value x) {
  // log1p(sqrt(x^2 - 1) + (x - 1)).
  const Value square = x * x;
  const Value root = sqrt(multiply_add(x, x, -1));
  const Value lost = multiply_add(-root, root, square - 1) + multiply_add(x, x, -square);
  const Pair sum = ordered_sum(root, x - 1);
  const Value usual = usual_log1p(sum.high, multiply_add(lost, rough_quotient(0.5, root), sum.low));
  return where(x >= 1, where(x == infinity, x, usual), not_a_number);
}

Value atanh(Value x) {
  // log1p(2 |x| / (1 - |x|)) / 2.
  const Value size = fabs(x);
  const Pair divisor = ordered_sum(constant(x, 1), -size);
  const Value ratio = (size + size) / divisor.high;
  const Value lost = multiply_add(-ratio, divisor.low, multiply_add(-ratio, divisor.high, size + size));
  const Value usual = usual_log1p(ratio, lost * rough_quotient(1, divisor.high)) * 0.5;
  return with_sign_of(where(size < 1, usual, where(size == 1, constant(x, infinity), not_a_number)), x);
}

}  // namespace weft::math::portable::single

#include <bit>
#include <cstdint>
#include <numbers>

#include "graph/math/constants.hpp"
#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"

namespace weft::math {
namespace {

/// log(1 + f), for a small f.
Value log1p_near_zero(Value f) {
  const auto coefficients = constants_of(f.dtype).log;
  if (f.dtype == DType::Float32) return multiply_add(f * f, polynomial(f, coefficients), f);
  // 2 atanh(s) needs a third of the terms. Writing 2s as f - sf keeps the division's error out of the leading one.
  const Value s = f / (f + 2);
  const Value square = s * s;
  return multiply_add(s, multiply_add(square, polynomial(square, coefficients), -f), f);
}

/// log(x), for an `x` that is positive, normal and finite.
Value usual_log(Value x) {
  const FloatFormat format = format_of(x.dtype);
  const bool is_single = x.dtype == DType::Float32;
  // x = 2^n m, where m lies between `lowest` and twice that. `exponent` holds n in two's complement, above the
  // fraction.
  const double lowest = is_single ? 2.0 / 3 : std::numbers::sqrt2 / 2;
  const std::uint64_t lowest_bits =
      is_single ? std::bit_cast<std::uint32_t>(static_cast<float>(lowest)) : std::bit_cast<std::uint64_t>(lowest);
  const Value offset = bits_of(x) - lowest_bits;
  const Value exponent = offset & ~(format.exponent_unit() - 1);
  const Value rest = log1p_near_zero(from_bits(bits_of(x) - exponent) - 1);
  if (is_single) {
    const Value shifted_n = convert(convert(exponent, DType::Int32), x.dtype);
    return multiply_add(shifted_n, std::numbers::ln2 / format.first_without_fraction(), rest);
  }
  // AVX2 can neither shift nor convert a signed 64-bit integer. Flipping the sign of the 12-bit n adds 2048 to it.
  const double base = format.first_without_fraction() + 2048;
  const Value n = from_bits((offset >> format.fraction_bits) ^ std::bit_cast<std::uint64_t>(base)) - base;
  return multiply_add(n, std::numbers::ln2, rest);
}

}  // namespace

Value log(Value x) {
  // Zeros, subnormals, negatives and infinities would take half as many instructions again to handle in line. Raising
  // the exponent by one makes infinities and NaNs negative as integers, so that one comparison finds them all.
  const FloatFormat format = format_of(x.dtype);
  const Value moved = bits_of(x) + format.exponent_unit();
  const Value is_unusual = convert(moved, detail::integer_dtype(size_of(x.dtype), true)) < 2 * format.exponent_unit();
  return call_if(is_unusual, usual_log(x), Routine::Log, x);
}

Value log1p(Value x) {
  if (x.dtype == DType::Float64 && has_fma(x)) return call(Routine::Log1p, x);
  // SLEEF overflows in the last few binades. There the 1 is lost anyway, and log(x) = 2 log(sqrt(x)).
  const Value is_huge = x > format_of(x.dtype).largest / 1024;
  const Value y = call(Routine::Log1p, where(is_huge, sqrt(x), x));
  return identity_near_zero(x, where(is_huge, y + y, y));
}

Value logaddexp(Value x, Value y) {
  // Equal infinities have no difference.
  const Value ratio = exp_of_minus_abs(where(x == y, 0, x - y));
  // log(1 + ratio), with what the sum lost put back by the derivative. That term also carries any NaN.
  const Value sum = 1 + ratio;
  const Value excess = usual_log(sum) + (ratio - (sum - 1)) / sum;
  return pick_greater(x, y) + excess;
}

}  // namespace weft::math

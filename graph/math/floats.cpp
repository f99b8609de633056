// Floating-point ops whose results are exact, and so equal NumPy's bit for bit.

#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"

namespace weft::math {
namespace {

/// C's fmod.
Value truncated_remainder(Value x, Value y) {
  if (!has_fma(x) && x.dtype == DType::Float32) {
    return convert(truncated_remainder(convert(x, DType::Float64), convert(y, DType::Float64)), x.dtype);
  }
  const Value dividend = fabs(x);
  const Value divisor = fabs(y);
  // Below the limit, the quotient is right or one too large, and what it leaves is computed without rounding. Without
  // FMA that takes a divisor in two halves, whose products with a 26-bit quotient are exact.
  const Value quotient = trunc(dividend / divisor);
  const double limit = has_fma(x) ? 2 * format_of(x.dtype).first_without_fraction() : 0x1p26;
  const Value rest = [&] {
    if (has_fma(x)) return multiply_add(-quotient, divisor, dividend);
    const Value high = from_bits(bits_of(divisor) & -(1 << 27));
    return (dividend - quotient * high) - quotient * (divisor - high);
  }();
  const Value is_exact = (quotient < limit) & (fabs(rest) < infinity);
  return call_if(~is_exact, with_sign_of(rest + where(rest < 0, divisor, 0), x), Routine::Fmod, x, y);
}

/// Whether truncating the quotient rounded it up.
Value has_other_sign(Value rest, Value divisor) { return (rest != 0) & ((rest < 0) ^ (divisor < 0)); }

}  // namespace

Value float_sign(Value x) { return where(x == 0, 0, nan_if(x != x, with_sign_of(constant(x, 1), x))); }

Value float_floor_divide(Value x, Value y) {
  // Not floor(x / y): 1 // 0.1 is 9, since 0.1 is a little more than a tenth.
  const Value rest = truncated_remainder(x, y);
  const Value nearly_whole = (x - rest) / y - where(has_other_sign(rest, y), constant(x, 1), 0);
  const Value below = floor(nearly_whole);
  const Value whole = where(nearly_whole - below > 0.5, below + 1, below);
  const Value quotient = x / y;
  return where(y == 0, quotient, copysign(whole, quotient));
}

Value float_remainder(Value x, Value y) {
  const Value rest = truncated_remainder(x, y);
  return copysign(where(has_other_sign(rest, y), rest + y, rest), y);
}

Value nan_if(Value condition, Value x) {
  // A vector comparison gives all ones, which is a NaN, so this is an OR rather than a blend.
  const Value bits = bits_of(x);
  return from_bits(bits | -convert(condition, bits.dtype));
}

Value signbit(Value x) { return primitive(Op::Bitcast, detail::integer_dtype(size_of(x.dtype), true), {x}) < 0; }

Value copysign(Value magnitude, Value sign) { return with_sign_of(fabs(magnitude), sign); }

Value with_sign_of(Value magnitude, Value sign) {
  return from_bits(bits_of(magnitude) | (bits_of(sign) & format_of(sign.dtype).sign_mask()));
}

Value nextafter(Value x, Value toward) {
  const Value bits = bits_of(x);
  const Value grows = (x < toward) ^ (x < 0);
  const Value neighbour = from_bits(where(grows, bits + 1, bits - 1));
  const Value beside_zero = with_sign_of(from_bits(constant(bits, 1)), toward);
  const Value next = where(x == toward, toward, where(x == 0, beside_zero, neighbour));
  return nan_if((x != x) | (toward != toward), next);
}

Value identity_near_zero(Value x, Value y) { return where(fabs(x) < 0x1p-60, x, y); }

}  // namespace weft::math

// float16 and bfloat16, which are only ever stored. An op widens them to float32 and rounds its result once.

#include "graph/math/halves.hpp"

#include <algorithm>
#include <vector>

#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"

namespace weft::math {
namespace {

constexpr FloatFormat single = format_of(DType::Float32);
constexpr FloatFormat half = format_of(DType::Float16);
constexpr int sign_bit = 0x8000;
constexpr int magnitude_mask = sign_bit - 1;
/// What float32 has more of than float16.
constexpr int extra_fraction_bits = single.fraction_bits - half.fraction_bits;
constexpr std::uint64_t extra_bias = (single.exponent_bias - half.exponent_bias) * single.exponent_unit();

Value as_half(Value bits, DType dtype) { return primitive(Op::Bitcast, dtype, {convert(bits, DType::UInt16)}); }

/// Drops the low `count` bits, rounding half to even.
Value round_off(Value bits, int count) { return (bits + ((1 << (count - 1)) - 1) + ((bits >> count) & 1)) >> count; }

/// Clears the low `count` bits, and sets the next if any was set. After rounding "to odd" like this, a coarser rounding
/// gives what it would have given the original.
Value round_to_odd(Value bits, int count) {
  const std::uint64_t low = (std::uint64_t{1} << count) - 1;
  return (bits | ((bits & low) + low)) & ~low;
}

Value widen_by_integers(Value bits) {
  const Value magnitude = (bits & magnitude_mask) << extra_fraction_bits;
  const Value exponent = bits & half.exponent_mask();
  const Value normal =
      where(exponent == half.exponent_mask(), magnitude | single.exponent_mask(), magnitude + extra_bias);
  // Read with the lowest normal exponent, a subnormal is too large by just the implied bit.
  const Value subnormal = from_bits(magnitude + (extra_bias + single.exponent_unit())) - half.smallest_normal;
  return from_bits(where(exponent == 0, bits_of(subnormal), normal) | ((bits & sign_bit) << 16));
}

Value narrow_by_integers(Value x) {
  const Value magnitude = fabs(x);
  const Value normal = pick_less(round_off(bits_of(magnitude) - extra_bias, extra_fraction_bits), half.exponent_mask());
  // Beside 0.5, floats are as far apart as the subnormals of float16, so the addition does the rounding.
  const Value subnormal = bits_of(magnitude + 0.5) & magnitude_mask;
  const Value quiet_nan = constant(normal, half.exponent_mask() + half.exponent_unit() / 2);
  const Value rounded = where(x != x, quiet_nan, where(magnitude < half.smallest_normal, subnormal, normal));
  return rounded | ((bits_of(x) >> 16) & sign_bit);
}

/// A float32 that rounds to either 16-bit format as `x` does.
Value to_single_for_narrowing(Value x) {
  if (x.dtype == DType::Float32 || size_of(x.dtype) <= 2) return convert(x, DType::Float32);
  if (is_integer(x.dtype) && size_of(x.dtype) == 8) {
    constexpr std::int64_t exact_limit = std::int64_t{1} << 53;
    const Value is_long = is_signed(x.dtype) ? (x > exact_limit) | (x < -exact_limit) : x > exact_limit;
    x = where(is_long, round_to_odd(x, 11), x);
  }
  // Two more bits than float16 has are enough, and so few fit even among the subnormals that bfloat16 can tell from 0.
  const int dropped = format_of(DType::Float64).fraction_bits - (half.fraction_bits + 2);
  return convert(from_bits(round_to_odd(bits_of(convert(x, DType::Float64)), dropped)), DType::Float32);
}

Value widen(Value x) {
  // Every target with FMA also converts float16.
  if (x.dtype == DType::Float16 && has_fma(x)) return convert(x, DType::Float32);
  const Value bits = convert(bits_of(x), DType::UInt32);
  return x.dtype == DType::Float16 ? widen_by_integers(bits) : from_bits(bits << 16);
}

Value narrow(Value x, DType dtype) {
  x = to_single_for_narrowing(x);
  if (dtype == DType::Float16) return has_fma(x) ? convert(x, dtype) : as_half(narrow_by_integers(x), dtype);
  // A NaN must neither carry into its sign, nor lose all of its payload and so become an infinity.
  const Value bits = bits_of(x);
  return as_half(where(x != x, (bits >> 16) | 0x40, round_off(bits, 16)), dtype);
}

/// In float64 the product is exact. The sum is rounded to odd, or a tiny `z` could not break a tie.
Value half_fma(Value x, Value y, Value z, DType dtype) {
  const Value product = convert(x, DType::Float64) * convert(y, DType::Float64);
  const Value addend = convert(z, DType::Float64);
  const Value sum = product + addend;
  const Value added = sum - product;
  const Value error = (product - (sum - added)) + (addend - added);
  const Value toward_zero = bits_of(sum) - convert((error < 0) ^ (sum < 0), DType::UInt64);
  return narrow(where(fabs(error) > 0, from_bits(toward_zero | 1), sum), dtype);
}

Value half_nextafter(Value x, Value toward) {
  const Value from = widen(x);
  const Value to = widen(toward);
  const Value bits = bits_of(x);
  const Value neighbour = where((from < to) ^ (from < 0), bits + 1, bits - 1);
  const Value beside_zero = (bits_of(toward) & sign_bit) | 1;
  const Value next = where(from == to, bits_of(toward), where(from == 0, beside_zero, neighbour));
  return as_half(where((from != from) | (to != to), magnitude_mask, next), x.dtype);
}

Value through_single(Signature signature, std::span<const Value> operands) {
  std::vector<Value> widened;
  for (const Value operand : operands) widened.push_back(widen(operand));
  if (signature.op == Op::Fma) return half_fma(widened[0], widened[1], widened[2], signature.result);
  if (!is_half(signature.result)) return define({signature.op, DType::Float32, signature.result}, widened);
  return narrow(define({signature.op, DType::Float32, DType::Float32}, widened), signature.result);
}

}  // namespace

bool works_in_single(Op op) {
  constexpr Op others[] = {Op::Positive, Op::Negative, Op::Abs,  Op::CopySign, Op::SignBit, Op::NextAfter,
                           Op::Where,    Op::Bitcast,  Op::Cast, Op::Saturate, Op::Fma};
  return std::ranges::count(others, op) == 0;
}

Value define_for_halves(Signature signature, std::span<const Value> operands) {
  const Value x = operands.front();
  const Value y = operands.back();
  const DType dtype = signature.result;
  switch (signature.op) {
    case Op::Positive: return x;
    case Op::Negative: return as_half(bits_of(x) ^ sign_bit, dtype);
    case Op::Abs: return as_half(bits_of(x) & magnitude_mask, dtype);
    case Op::CopySign: return as_half((bits_of(x) & magnitude_mask) | (bits_of(y) & sign_bit), dtype);
    case Op::SignBit: return signbit(x);
    case Op::NextAfter: return half_nextafter(x, y);
    case Op::Where: return where(x, operands[1], y);
    case Op::Bitcast: return primitive(Op::Bitcast, dtype, {x});
    case Op::Cast:
    case Op::Saturate:
      if (x.dtype == dtype) return x;
      if (!is_half(x.dtype)) return narrow(x, dtype);
      [[fallthrough]];
    default: return through_single(signature, operands);
  }
}

}  // namespace weft::math

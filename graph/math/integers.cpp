// Integer ops that the hardware leaves undefined for some operands, or lacks.

#include <algorithm>

#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"

namespace weft::math {
namespace {

int width_of(Value x) { return 8 * size_of(x.dtype); }

Value as_unsigned(Value x) { return convert(x, detail::integer_dtype(size_of(x.dtype), false)); }

Value is_unit(Value x) { return is_signed(x.dtype) ? (x == 1) | (x == -1) : x == 1; }

// CPUs divide integers one lane at a time, and floats a vector at a time. A float with more bits than the operands
// never rounds a quotient across an integer.
Value floor_quotient_by_floats(Value x, Value y) {
  const DType real = size_of(x.dtype) == 4 ? DType::Float64 : DType::Float32;
  const Value quotient = floor(convert(x, real) / convert(y, real));
  return convert(bits_of(quotient + format_of(real).rounder()), x.dtype);
}

/// The floor of `x / y`, wrapped. Some harmless value where `y` is 0.
Value floor_quotient(Value x, Value y) {
  if (size_of(x.dtype) < 8) return floor_quotient_by_floats(x, y);
  if (!is_signed(x.dtype)) return combine(Op::QuotientInRange, x, pick_greater(y, 1));
  const Value divisor = where((y == 0) | (y == -1), 1, y);
  const Value truncated = combine(Op::QuotientInRange, x, divisor);
  const Value was_rounded_up = (truncated * divisor != x) & ((x ^ y) < 0);
  return where(y == -1, -x, truncated - convert(was_rounded_up, x.dtype));
}

/// A negative count is a large one.
Value is_within_width(Value count) { return as_unsigned(count) < width_of(count); }

}  // namespace

Value integer_sign(Value x) { return is_signed(x.dtype) ? clamp(x, -1, 1) : pick_less(x, 1); }

Value integer_reciprocal(Value x) { return where(is_unit(x), x, 0); }

Value integer_floor_divide(Value x, Value y) { return where(y == 0, 0, floor_quotient(x, y)); }

Value integer_remainder(Value x, Value y) { return where(y == 0, 0, x - floor_quotient(x, y) * y); }

Value integer_pow(Value base, Value exponent) {
  // A recipe cannot stop early, so it squares and multiplies for only a third of the exponent's bits. By then the
  // square of an even base is 0, and that of an odd base is 1 + d, where d is a multiple of 2^(low_bits + 2). So d^3
  // wraps to 0, and three terms of the binomial series give (1 + d)^n.
  const int low_bits = std::max(3, (width_of(base) + 2) / 3 - 2);
  Value power = where((exponent & 1) == 0, 1, base);
  Value square = base * base;
  for (int bit = 1; bit < low_bits; ++bit) {
    power = where((exponent & (1 << bit)) == 0, power, power * square);
    square = square * square;
  }
  const Value n = exponent >> low_bits;
  const Value d = square - 1;
  const Value series = 1 + d * (n + d * ((n * (n - 1)) >> 1));
  power = where((square == 0) & (n != 0), 0, power * series);
  return is_signed(base.dtype) ? where((exponent >= 0) | is_unit(base), power, 0) : power;
}

Value left_shift(Value x, Value count) { return where(is_within_width(count), x << (count & (width_of(x) - 1)), 0); }

Value right_shift(Value x, Value count) {
  if (is_signed(x.dtype)) return x >> convert(pick_less(as_unsigned(count), width_of(x) - 1), x.dtype);
  return where(is_within_width(count), x >> (count & (width_of(x) - 1)), 0);
}

}  // namespace weft::math

// Conversions that can meet a value outside the target's range.

#include <cmath>
#include <cstdint>

#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"

namespace weft::math {
namespace {

/// The bits of an integer dtype, less its sign.
int digits_of(DType dtype) { return 8 * size_of(dtype) - (is_signed(dtype) ? 1 : 0); }

std::uint64_t highest_of(DType dtype) { return ~std::uint64_t{0} >> (64 - digits_of(dtype)); }

Value float_to_integer(Value x, DType dtype) {
  const double past_highest = std::ldexp(1.0, digits_of(dtype));
  const int precision = format_of(x.dtype).fraction_bits + 1;
  const double float_below = past_highest - std::ldexp(past_highest, -precision);
  // For an unsigned target the lower bound is 0, and the pick takes NaN there too.
  const Value bounded_below = is_signed(dtype) ? pick_greater(where(x == x, x, 0), -past_highest) : pick_greater(x, 0);
  const Value truncated = primitive(Op::ConvertInRange, dtype, {pick_less(bounded_below, std::floor(float_below))});
  if (digits_of(dtype) <= precision) return truncated;
  return where(x >= past_highest, highest_of(dtype), truncated);
}

Value clamp_to_range(Value x, DType dtype) {
  const bool is_narrower = digits_of(dtype) < digits_of(x.dtype);
  if (is_narrower) x = pick_less(x, highest_of(dtype));
  if (!is_signed(x.dtype)) return x;
  if (!is_signed(dtype)) return pick_greater(x, 0);
  return is_narrower ? pick_greater(x, ~highest_of(dtype)) : x;
}

}  // namespace

Value cast(Value x, DType dtype) {
  return is_float(x.dtype) && is_integer(dtype) ? float_to_integer(x, dtype) : convert(x, dtype);
}

Value saturate(Value x, DType dtype) {
  if (!is_integer(dtype) || x.dtype == DType::Bool) return convert(x, dtype);
  return is_float(x.dtype) ? float_to_integer(round(x), dtype) : convert(clamp_to_range(x, dtype), dtype);
}

}  // namespace weft::math

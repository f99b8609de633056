#include <cmath>
#include <numbers>

#include "graph/math/constants.hpp"
#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"

namespace weft::math {
namespace {

/// sin(x - multiple * pi), with its sign flipped by the bit `flip`.
Value reduced_sin(Value x, Value multiple, Value flip) {
  const Constants& constants = constants_of(x.dtype);
  const Value r = subtract_multiple(x, multiple, has_fma(x) ? constants.pi_parts : constants.unfused_pi_parts);
  const Value square = r * r;
  const Value flipped = from_bits(bits_of(r) ^ flip);
  // Adding 0 turns a cube of -0 into +0, without which sin(-0) would be +0.
  const Value cube = multiply_add(flipped, square, 0);
  const Value y = multiply_add(cube, polynomial(square, has_fma(x) ? constants.sin : constants.unfused_sin), flipped);
  // Rounding must not push a peak past 1, where asin or sqrt(1 - y * y) would turn it into NaN. For float32 with FMA it
  // never does; the tests try every reduced argument near the peak.
  return x.dtype == DType::Float32 && has_fma(x) ? y : clamp(y, -1, 1);
}

int sign_position(Value x) { return 8 * size_of(x.dtype) - 1; }

/// Whether `x` needs more bits of pi than the constants hold.
Value is_huge(Value x) {
  const Constants& constants = constants_of(x.dtype);
  return fabs(x) > (has_fma(x) ? constants.sin_limit : constants.unfused_sin_limit);
}

}  // namespace

Value sin(Value x) {
  const double rounder = format_of(x.dtype).rounder();
  const Value rounded = multiply_add(x, std::numbers::inv_pi, rounder);
  const Value usual = reduced_sin(x, rounded - rounder, bits_of(rounded) << sign_position(x));
  return call_if(is_huge(x), usual, Routine::Sin, x);
}

Value cos(Value x) {
  // cos(x) = (-1)^(n + 1) sin(|x| - (n + 1/2) pi), where n = floor(|x| / pi). This rounder keeps as many bits of the
  // quotient's fraction as it can, for a mask to drop, and is odd for the sake of n + 1.
  const FloatFormat format = format_of(x.dtype);
  const int kept_bits = format.fraction_bits + 1 - std::ilogb(constants_of(x.dtype).sin_limit);
  const double rounder = std::ldexp(format.first_without_fraction(), -kept_bits) + 1;
  const Value floored = bits_of(multiply_add(fabs(x), std::numbers::inv_pi, rounder)) & -(1 << kept_bits);
  const Value usual =
      reduced_sin(fabs(x), from_bits(floored) - (rounder - 0.5), floored << (sign_position(x) - kept_bits));
  return call_if(is_huge(x), usual, Routine::Cos, x);
}

}  // namespace weft::math

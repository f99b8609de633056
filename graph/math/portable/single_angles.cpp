// The inverse circular functions in float32.

#include <numbers>

#include "graph/math/constants.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/portable/single.hpp"

namespace weft::math::portable::single {
namespace {

constexpr double right_angle = std::numbers::pi / 2;

/// An arcsine of at most 1/2, from which that of x follows.
struct Arc {
  Value is_far;  ///< Whether |x| > 1/2.
  Value angle;   ///< acos(|x|) / 2 if so, and else asin(|x|).
};

Arc arc_of(Value x) {
  const Value is_far = fabs(x) > 0.5;
  const Value square = where(is_far, multiply_add(fabs(x), -0.5, 0.5), x * x);
  return {is_far, odd_polynomial(where(is_far, sqrt(square), fabs(x)), square, single_constants().asin)};
}

/// The arctangent of `ratio`, which is from 0 to 1, or of its inverse where `is_steep` holds.
Value first_quadrant_angle(Value ratio, Value is_steep) {
  const Value flat = odd_polynomial(ratio, ratio * ratio, single_constants().atan);
  return where(is_steep, right_angle - flat, flat);
}

}  // namespace

Value asin(Value x) {
  const auto [is_far, angle] = arc_of(x);
  return with_sign_of(where(is_far, multiply_add(angle, -2, right_angle), angle), x);
}

Value acos(Value x) {
  const auto [is_far, angle] = arc_of(x);
  const Value turn = with_sign_of(angle, x);
  return where(is_far, multiply_add(turn, 2, where(x < 0, constant(x, std::numbers::pi), 0)), right_angle - turn);
}

Value atan(Value x) {
  const Value is_steep = fabs(x) > 1;
  return with_sign_of(first_quadrant_angle(where(is_steep, 1 / fabs(x), fabs(x)), is_steep), x);
}

Value atan2(Value y, Value x) {
  const Value is_steep = fabs(y) > fabs(x);
  const Value quotient = where(is_steep, fabs(x), fabs(y)) / where(is_steep, fabs(y), fabs(x));
  // Two zeros or two infinities have no quotient.
  const Value ratio = where(fabs(x) == fabs(y), convert(x != 0, x.dtype), quotient);
  const Value angle = first_quadrant_angle(ratio, is_steep);
  return with_sign_of(where(signbit(x), std::numbers::pi - angle, angle), y);
}

}  // namespace weft::math::portable::single

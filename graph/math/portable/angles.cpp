// The circular functions and their inverse, and hypot.

#include <array>
#include <cstdint>
#include <numbers>
#include <vector>

#include "graph/math/constants.hpp"
#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/portable/routines.hpp"

namespace weft::math::portable {
namespace {

constexpr double right_angle = std::numbers::pi / 2;
constexpr double right_angle_rest = 0x1.1a62633145c07p-54;
constexpr double atan_of_half = 0x1.dac670561bb4fp-2;
constexpr double atan_of_half_rest = 0x1.a2b7f222f65e2p-56;

/// The bits of 2 / pi, from 64 places before the point.
constexpr std::array<std::uint64_t, 20> two_over_pi = {
    0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
    0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484, 0xE99C7026B45F7E41,
    0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7,
    0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};

/// 192 of those bits from a position on, the highest word first. Recipes have no tables, so each bit of the position
/// chooses between two shifts.
std::vector<Value> window_at(Value position) {
  std::vector<Value> words;
  for (const std::uint64_t word : two_over_pi) words.push_back(position.builder->constant(DType::UInt64, word));
  for (std::size_t step = 16; step > 0; step /= 2) {
    const Value is_moved = (position & 64 * step) != 0;
    for (std::size_t i = 0; i + step < words.size(); ++i) words[i] = where(is_moved, words[i + step], words[i]);
  }
  const Value shift = position & 63;
  for (std::size_t i = 0; i < 3; ++i) words[i] = (words[i] << shift) | ((words[i + 1] >> 1) >> (63 - shift));
  words.resize(3);
  return words;
}

/// The upper half of a product of two uint64.
Value high_product(Value a, Value b) {
  constexpr std::uint32_t low = UINT32_MAX;
  const Value middle = (a >> 32) * (b & low) + (((a & low) * (b & low)) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & low) * (b >> 32) + (middle & low)) >> 32);
}

/// |x| = quarters * pi / 2 + rest.
struct Angle {
  Value quarters;
  Pair rest;
};

/// By Payne and Hanek's method: the bits of 2 / pi that would only add whole turns are left out of the product.
Angle reduced(Value x) {
  const Value bits = bits_of(fabs(x));
  const Value digits = (bits & 0x000FFFFFFFFFFFFF) | 0x0010000000000000;
  // x is digits * 2^(exponent - 1075). This puts the product's point below its top two bits.
  const std::vector<Value> window = window_at((bits >> 52) - (1075 + 2 - 64));
  const Value carried = high_product(digits, window[2]);
  const Value lower = digits * window[1] + carried;
  const Value upper = digits * window[0] + high_product(digits, window[1]) + convert(lower < carried, DType::UInt64);

  // The fraction, from -1/2 to 1/2, in pieces that doubles hold exactly.
  const Value fraction = (upper << 2) | (lower >> 62);
  const Value first = convert(convert(fraction, DType::Int64) >> 22, x.dtype) * 0x1p-42;
  const Value second = convert(((fraction & 0x3FFFFF) << 20) | ((lower << 2) >> 44), x.dtype) * 0x1p-84;
  const Value third = convert(lower & 0x3FFFFFFFFFF, x.dtype) * 0x1p-126;
  const Pair sum = exact_sum(first, second);
  return {(upper >> 62) + (fraction >> 63), times(exact_sum(sum.high, sum.low + third), right_angle, right_angle_rest)};
}

/// The Taylor coefficients of the sine or the cosine, from a power on.
std::vector<double> alternating_from(int lowest) {
  std::vector<double> coefficients;
  double term = 1;
  for (int power = 1; power <= 19; ++power) {
    term /= power % 2 == 0 ? -power : power;
    if (power >= lowest && (power - lowest) % 2 == 0) coefficients.push_back(term);
  }
  return coefficients;
}

/// sin(quarters * pi / 2 + r), for |r| <= pi / 4.
Value sin_of(Value quarters, Pair r) {
  const Value square = r.high * r.high;
  const Value sine = r.high + multiply_add(r.high * square, polynomial(square, alternating_from(3)), r.low);
  const Value cosine = 1 + multiply_add(square, polynomial(square, alternating_from(2)), -r.high * r.low);
  const Value unsigned_result = where((quarters & 1) != 0, cosine, sine);
  return where((quarters & 2) != 0, -unsigned_result, unsigned_result);
}

Value finite_or_nan(Value x, Value y) { return nan_if(~(fabs(x) < infinity), y); }

}  // namespace

Value far_sin(Value x) {
  const auto [quarters, rest] = reduced(x);
  const Value sine = sin_of(quarters, rest);
  return finite_or_nan(x, where(x < 0, -sine, sine));
}

Value far_cos(Value x) {
  const auto [quarters, rest] = reduced(x);
  return finite_or_nan(x, sin_of(quarters + 1, rest));
}

Value tan(Value x) {
  const Constants& constants = constants_of(x.dtype);
  const double rounder = format_of(x.dtype).rounder();
  const Value quarters = multiply_add(x, 2 * std::numbers::inv_pi, rounder);
  const Value r = subtract_multiple(x, multiply_add(quarters, 0.5, -rounder / 2), constants.pi_parts);
  const Value tangent = odd_polynomial(r, r * r, constants.tan);
  // A quarter turn on, the tangent is -1 / tan(r). The same division serves the sine and cosine of a huge angle.
  const Value is_odd = (bits_of(quarters) & 1) != 0;
  const Value is_huge = fabs(x) > constants.sin_limit;
  return call_if(is_huge, where(is_odd, -1, tangent), Routine::Sin, x) /
         call_if(is_huge, where(is_odd, tangent, 1), Routine::Cos, x);
}

Value atan2(Value y, Value x) {
  const Value is_steep = fabs(y) > fabs(x);
  const Value longer = where(is_steep, fabs(y), fabs(x));
  const Value shorter = where(is_steep, fabs(x), fabs(y));
  const Value is_infinite = longer == infinity;
  const Value scale = where(longer > 0x1p1000, 0.25, where(longer < 0x1p-900, constant(x, 0x1p200), 1));
  const Value run = where(is_infinite | (longer == 0), 1, longer * scale);
  const Value rise = where(is_infinite, convert(shorter == infinity, x.dtype), shorter * scale);

  // atan(rise / run) = atan(pivot) + atan(t), with a pivot of 0, 1/2 or 1 that leaves |t| < 0.3.
  const Value is_low = rise < run * 0.3;
  const Value is_high = rise > run * 0.72;
  const auto by_pivot = [&](double middle, double high) {
    return where(is_low, 0, where(is_high, constant(x, high), middle));
  };
  const Value pivot = by_pivot(0.5, 1);
  const Value t = multiply_add(-pivot, run, rise) / multiply_add(pivot, rise, run);
  std::vector<double> coefficients;
  for (int power = 3; power <= 31; power += 2) coefficients.push_back((power % 4 == 1 ? 1.0 : -1.0) / power);
  const Value tail =
      multiply_add(t * t * t, polynomial(t * t, coefficients), by_pivot(atan_of_half_rest, right_angle_rest / 2));
  const Value flat = by_pivot(atan_of_half, right_angle / 2) + (t + tail);

  const Value quarters = where(is_steep, 1, where(signbit(x), constant(x, 2), 0));
  const Value turned = where(is_steep ^ signbit(x), -flat, flat);
  const Value angle = multiply_add(quarters, right_angle, multiply_add(quarters, right_angle_rest, turned));
  return nan_if((x != x) | (y != y), copysign(angle, y));
}

Value hypot(Value x, Value y) {
  const FloatFormat format = format_of(x.dtype);
  const Value is_steep = fabs(y) > fabs(x);
  const Value longer = where(is_steep, fabs(y), fabs(x));
  // Scaling by about the longer side keeps the squares in range. Rounding its exponent down to a multiple of 4 leaves
  // both the scale and its inverse normal, whatever the side.
  const Value exponent = bits_of(longer) & (format.exponent_mask() - 3 * format.exponent_unit());
  const Value scale = from_bits((format.exponent_mask() - 2 * format.exponent_unit()) - exponent);
  const Value a = longer * scale;
  const Value b = where(is_steep, x, y) * scale;
  const Value length = sqrt(multiply_add(a, a, b * b)) * from_bits(exponent + format.exponent_unit());
  return where((fabs(x) == infinity) | (fabs(y) == infinity), infinity, length);
}

}  // namespace weft::math::portable

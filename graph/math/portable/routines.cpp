#include "graph/math/portable/routines.hpp"

#include <limits>

#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/portable/single.hpp"

namespace weft::math {
namespace portable {
namespace {

/// A positive, finite number as a whole one from 2^52 up to 2^53, times a power of two.
struct Digits {
  explicit Digits(Value x) {
    const Value is_subnormal = x < std::numeric_limits<double>::min();
    const Value normal = where(is_subnormal, x * 0x1p54, x);
    whole = from_bits((bits_of(normal) & 0x000FFFFFFFFFFFFF) | 0x4330000000000000);
    exponent = exponent_of(normal) - convert(is_subnormal, DType::Int64) * 54 - 52;
  }

  Value whole{}, exponent{};
};

/// a * b modulo m, within (-m, m), for whole numbers of at most m / 2, which is below 2^52. No step rounds.
Value product_modulo(Value a, Value b, Value m) {
  const Value product = a * b;
  return multiply_add(-round(product / m), m, product) + multiply_add(a, b, -product);
}

/// The same residue, within [-m / 2, m / 2].
Value centred(Value x, Value m) { return multiply_add(-round(x / m), m, x); }

// The power of two between the two exponents is taken modulo the divisor's digits, by squaring.
Value fmod(Value x, Value y) {
  const Digits dividend(fabs(x));
  const Digits divisor(fabs(y));
  const Value m = divisor.whole;
  const Value gap = dividend.exponent - divisor.exponent;
  Value power = power_of_two((gap >> 7) & 31);
  for (int bit = 64; bit > 0; bit /= 2) {
    const Value square = centred(product_modulo(power, power, m), m);
    power = centred(where((gap & bit) != 0, square + square, square), m);
  }
  const Value residue = product_modulo(centred(dividend.whole, m), power, m);
  const Value half = divisor.exponent >> 1;
  const Value rest =
      where(residue < 0, residue + m, residue) * power_of_two(half) * power_of_two(divisor.exponent - half);
  return nan_if(~(fabs(x) < infinity) | ~(fabs(y) > 0), where(fabs(x) < fabs(y), x, copysign(rest, x)));
}

Value define_for_double(Routine routine, Value x, Value y) {
  const auto other_side = [x] { return sqrt(multiply_add(-x, x, 1)); };
  switch (routine) {
    case Routine::Sin: return far_sin(x);
    case Routine::Cos: return far_cos(x);
    case Routine::Tan: return tan(x);
    case Routine::Asin: return atan2(x, other_side());
    case Routine::Acos: return atan2(other_side(), x);
    case Routine::Atan: return atan2(x, constant(x, 1));
    case Routine::Atan2: return atan2(x, y);
    case Routine::Sinh: return portable::sinh(x);
    case Routine::Cosh: return portable::cosh(x);
    case Routine::Asinh: return portable::asinh(x);
    case Routine::Acosh: return portable::acosh(x);
    case Routine::Atanh: return atanh(x);
    case Routine::Expm1: return expm1(x);
    case Routine::Log: return portable::log(x);
    case Routine::Log1p: return portable::log1p(x);
    case Routine::Log2: return log2(x);
    case Routine::Log10: return log10(x);
    case Routine::Pow: return pow(x, y);
    case Routine::Hypot: return hypot(x, y);
    case Routine::Fmod: break;
  }
  return fmod(x, y);
}

Value define_for_single(Routine routine, Value x, Value y) {
  switch (routine) {
    case Routine::Tan: return tan(x);
    case Routine::Asin: return single::asin(x);
    case Routine::Acos: return single::acos(x);
    case Routine::Atan: return single::atan(x);
    case Routine::Atan2: return single::atan2(x, y);
    case Routine::Sinh: return single::sinh(x);
    case Routine::Cosh: return single::cosh(x);
    case Routine::Asinh: return single::asinh(x);
    case Routine::Acosh: return single::acosh(x);
    case Routine::Atanh: return single::atanh(x);
    case Routine::Expm1: return single::expm1(x);
    case Routine::Log: return single::log(x);
    case Routine::Log1p: return single::log1p(x);
    case Routine::Log2: return single::log2(x);
    case Routine::Log10: return single::log10(x);
    case Routine::Pow: return single::pow(x, y);
    case Routine::Hypot: return hypot(x, y);
    case Routine::Sin:
    case Routine::Cos:
    case Routine::Fmod: break;
  }
  // Only rare inputs reach these three, so they can afford float64.
  return convert(define_for_double(routine, convert(x, DType::Float64), convert(y, DType::Float64)), x.dtype);
}

}  // namespace

Value define(Routine routine, Value x, Value y) {
  return x.dtype == DType::Float32 ? define_for_single(routine, x, y) : define_for_double(routine, x, y);
}

}  // namespace portable

Recipe portable_recipe(Routine routine, DType dtype) {
  Builder builder(true);
  return builder.finish(portable::define(routine, builder.input(0, dtype), builder.input(1, dtype)));
}

}  // namespace weft::math

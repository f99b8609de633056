#pragma once

// The portable routines for float32. They use no float64, which is slow on consumer GPUs.

#include "graph/math/portable/routines.hpp"

namespace weft::math::portable::single {

inline constexpr FloatFormat format = format_of(DType::Float32);

/// What rounding to float32 takes from a constant.
constexpr double rest_of(double number) { return number - static_cast<float>(number); }

/// a + b with nothing lost, where |a| >= |b|.
inline Pair ordered_sum(Value a, Value b) {
  const Value sum = a + b;
  return {sum, b - (sum - a)};
}

// single_logarithms.cpp
Value log(Value x);
Value log2(Value x);
Value log10(Value x);
/// To about 30 bits, for a positive, finite x.
Pair log2_in_parts(Value x);
/// For an x that is infinite or below 2^126. It drops the sign of -0, which logarithms.cpp puts back.
Value log1p(Value x);
/// These two are for an x that is infinite or has a finite square.
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);

// single_powers.cpp
Value expm1(Value x);
Value pow(Value x, Value y);
/// These two stop growing at |x| = 88. hyperbolics.cpp halves a larger x and squares the result.
Value sinh(Value x);
Value cosh(Value x);

// single_angles.cpp
Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);

}  // namespace weft::math::portable::single

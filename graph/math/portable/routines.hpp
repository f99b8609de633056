#pragma once

// The routines of library.hpp from primitives alone, for a GPU, which cannot call SLEEF. They need FMA. Those here take
// and give float64, unless noted; single.hpp has the ones for float32. A CPU with FMA uses most of them too.

#include <limits>
#include <span>

#include "graph/math/builder.hpp"
#include "graph/math/float_format.hpp"

namespace weft::math::portable {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
/// What rounding to double takes from log(2).
inline constexpr double ln2_rest = 0x1.abc9e3b39803fp-56;

/// A number as the sum of two, for twice the digits.
struct Pair {
  Value high, low;
};

/// a + b, with nothing lost.
inline Pair exact_sum(Value a, Value b) {
  const Value sum = a + b;
  const Value taken = sum - a;
  return {sum, (a - (sum - taken)) + (b - taken)};
}

/// The product with `high + low`, of which only that of the two low parts is lost.
inline Pair times(Pair x, Operand high, Operand low) {
  const Value product = x.high * high;
  return {product, multiply_add(x.high, low, multiply_add(x.low, high, multiply_add(x.high, high, -product)))};
}

/// 2^n for an int64 from -1022 to 1023.
inline Value power_of_two(Value n) { return from_bits(convert(n + 1023, DType::UInt64) << 52); }

/// The exponent of a normal number without a sign, as an int64.
inline Value exponent_of(Value x) { return convert(bits_of(x) >> 52, DType::Int64) - 1023; }

/// x + x^3 p(x^2), in either dtype.
inline Value odd_polynomial(Value x, Value square, std::span<const double> coefficients) {
  return multiply_add(x * square, polynomial(square, coefficients), x);
}

/// `usual`, but for the ends of a logarithm's domain and what lies beyond. In either dtype.
inline Value with_edges_of_log(Value x, Value usual) {
  return where(x > 0, where(x == infinity, x, usual), where(x == 0, constant(x, -infinity), not_a_number));
}

/// The routine, in either dtype. One of a single operand ignores `y`.
Value define(Routine routine, Value x, Value y);

// powers.cpp
Value log(Value x);
Value pow(Value x, Value y);

// logarithms.cpp
Value log2(Value x);
Value log10(Value x);
Value log1p(Value x);
Value expm1(Value x);
/// These two overflow when exp(|x|) does.
Value sinh(Value x);
Value cosh(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);

// angles.cpp
/// These two are for |x| >= 1.
Value far_sin(Value x);
Value far_cos(Value x);
Value atan2(Value y, Value x);
/// These two also take float32.
Value tan(Value x);
Value hypot(Value x, Value y);

}  // namespace weft::math::portable

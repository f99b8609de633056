#pragma once

// The ops that take more than a line to define, by the file that defines them. definitions.cpp maps ops to these.

#include "graph/math/builder.hpp"

namespace weft::math {

/// The op's value, from operands of the dtypes that its type rule gives.
Value define(Signature signature, std::span<const Value> operands);

// integers.cpp
Value integer_sign(Value x);
Value integer_reciprocal(Value x);
Value integer_floor_divide(Value x, Value y);
Value integer_remainder(Value x, Value y);
Value integer_pow(Value base, Value exponent);
Value left_shift(Value x, Value count);
Value right_shift(Value x, Value count);

// floats.cpp
Value float_sign(Value x);
Value float_floor_divide(Value x, Value y);
Value float_remainder(Value x, Value y);
/// NaN where `condition` holds, and `x` elsewhere.
Value nan_if(Value condition, Value x);
Value signbit(Value x);
Value copysign(Value magnitude, Value sign);
/// `copysign`, cheaper for knowing that the sign bit of `magnitude` is clear.
Value with_sign_of(Value magnitude, Value sign);
Value nextafter(Value x, Value toward);
/// `y`, the value of a function of slope 1 at 0, but `x` itself where that is tiny. SLEEF loses some subnormals.
Value identity_near_zero(Value x, Value y);

// conversions.cpp
Value cast(Value x, DType dtype);
Value saturate(Value x, DType dtype);

// halves.cpp
/// `define`, where the operands or the result are 16-bit floats.
Value define_for_halves(Signature signature, std::span<const Value> operands);

// exponentials.cpp
Value exp(Value x);
Value exp2(Value x);
/// exp(-|x|), which cannot overflow.
Value exp_of_minus_abs(Value x);
Value float_pow(Value x, Value y);
Value sigmoid(Value x);
Value erf(Value x);

// logarithms.cpp
Value log(Value x);
Value log1p(Value x);
Value logaddexp(Value x, Value y);

// special.cpp
Value cbrt(Value x);
Value erfc(Value x);
Value erfinv(Value x);
Value gamma(Value x);
Value lgamma(Value x);
Value digamma(Value x);

// trigonometry.cpp
Value sin(Value x);
Value cos(Value x);

// hyperbolics.cpp
Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);
Value asinh(Value x);
Value acosh(Value x);

}  // namespace weft::math

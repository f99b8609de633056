#pragma once

// What each op computes on complex numbers, by the file that defines it. Infinities, NaNs and the signs of zeros follow
// Annex G of the C standard wherever NumPy does.

#include <limits>
#include <span>

#include "graph/complex/real_ops.hpp"

namespace weft::complex_math {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Complex {
  Value real;
  Value imaginary{};
};

/// The op's value, where an operand or the result is complex. Those that are not have only a `real`.
Complex define(math::Signature signature, std::span<const Complex> operands);

inline Complex where(Value condition, Complex a, Complex b) {
  return {where(condition, a.real, b.real), where(condition, a.imaginary, b.imaginary)};
}

/// The numbers, in the dtype of `like`.
inline Complex constant(Complex like, double real, double imaginary = 0) {
  return {constant(like.real, real), constant(like.real, imaginary)};
}

/// Mirrors about the diagonal, which turns an odd hyperbolic function into its circular one, and back.
inline Complex swapped(Complex z) { return {z.imaginary, z.real}; }
inline Complex scaled(Complex z, Operand factor) { return {z.real * factor, z.imaginary * factor}; }
inline Complex convert(Complex z, DType part) { return {convert(z.real, part), convert(z.imaginary, part)}; }
/// The magnitude of the larger part, or NaN if either is.
inline Value larger_part(Complex z) { return maximum(fabs(z.real), fabs(z.imaginary)); }
inline Value is_zero(Complex z) { return (z.real == 0) & (z.imaginary == 0); }
inline Value isinf(Complex z) { return isinf(z.real) | isinf(z.imaginary); }

// algebra.cpp
Complex operator*(Complex a, Complex b);
Complex operator/(Complex a, Complex b);
Complex reciprocal(Complex z);
Value abs(Complex z);
Complex sign(Complex z);
Complex sqrt(Complex z);

// exponentials.cpp
Complex exp(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex pow(Complex base, Complex exponent);

// hyperbolics.cpp
Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);

// inverses.cpp
Complex asin(Complex z);
Complex acos(Complex z);
Complex acosh(Complex z);
Complex atanh(Complex z);

}  // namespace weft::complex_math

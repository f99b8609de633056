#pragma once

// Runs a function's compiled kernel over the floats, and compares it with a reference in double.

#include <cstdint>
#include <span>

#include <weft/detail/op.hpp>

namespace weft::math::test {

/// It lets one evaluation of the reference serve both signs. The kernel is still run on both.
enum class Parity : std::uint8_t { None, Odd, Even };

struct Swept {
  detail::Op op;
  double (*reference)(double);
  Parity parity;
};

/// To about a double's last digit.
double inverse_of_erf(double x);

/// One for each inexact function of one operand.
std::span<const Swept> swept_functions();

/// Among the results that are not correctly rounded.
struct Extremes {
  /// The worst error, to within `sweep_precision`. A wrong sign, NaN or infinity is infinitely wrong.
  double ulps = 0;
  float input = 0, output = 0;
  float largest_output = 0;  ///< In magnitude.
};

inline constexpr double sweep_precision = 0.004;

/// Tries every `stride`th bit pattern, with both signs, on the current target.
Extremes sweep(const Swept& function, std::uint32_t stride);

}  // namespace weft::math::test

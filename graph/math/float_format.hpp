#pragma once

#include <cstdint>
#include <limits>

#include <weft/dtype.hpp>

namespace weft::math {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The layout of a floating-point dtype.
struct FloatFormat {
  int fraction_bits;
  int exponent_bias;
  double smallest_normal;
  double largest;

  [[nodiscard]] constexpr std::uint64_t exponent_unit() const { return std::uint64_t{1} << fraction_bits; }
  [[nodiscard]] constexpr std::uint64_t sign_mask() const {
    return 2 * static_cast<std::uint64_t>(exponent_bias + 1) * exponent_unit();
  }
  [[nodiscard]] constexpr std::uint64_t exponent_mask() const { return sign_mask() - exponent_unit(); }
  /// From here to twice this, floats are one apart.
  [[nodiscard]] constexpr double first_without_fraction() const { return static_cast<double>(exponent_unit()); }
  /// Adding this to a number far smaller rounds it to an integer, and leaves that integer in the sum's low bits. Unlike
  /// a conversion, that is defined for every input, and AVX2 can do it for 64 bits.
  [[nodiscard]] constexpr double rounder() const { return 1.5 * first_without_fraction(); }
};

constexpr FloatFormat format_of(DType dtype) {
  if (dtype == DType::Float16) return {10, 15, 0x1p-14, 65504};
  if (dtype == DType::BFloat16) return {7, 127, 0x1p-126, 0x1.fep127};
  if (dtype == DType::Float32) return {23, 127, std::numeric_limits<float>::min(), std::numeric_limits<float>::max()};
  return {52, 1023, std::numeric_limits<double>::min(), std::numeric_limits<double>::max()};
}

}  // namespace weft::math

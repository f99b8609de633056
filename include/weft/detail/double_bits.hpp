#pragma once

// Widening to double with integers alone. This code is built with the user's flags, and under -ffast-math a conversion
// would read a subnormal as zero, and might lose an infinity, a NaN or the sign of a zero.

#include <cstdint>
#include <type_traits>

namespace weft::detail {

/// From the bits of a float to those of the same value as a double.
constexpr std::uint64_t widen_float_bits(std::uint32_t word) {
  constexpr std::uint64_t rebias = 1023 - 127;
  const std::uint64_t sign = std::uint64_t{word >> 31} << 63;
  const std::uint64_t magnitude = word & 0x7FFFFFFF;
  if (magnitude >= 0x7F800000) return sign | ((magnitude << 29) + (2 * rebias << 52));
  if (magnitude >= 0x00800000) return sign | ((magnitude << 29) + (rebias << 52));
  return sign | __builtin_bit_cast(std::uint64_t, static_cast<double>(magnitude) * 0x1p-149);  // Both are normal.
}

template <class T>
inline constexpr bool is_exact_as_double =
    std::is_same_v<T, double> || std::is_same_v<T, float> || std::is_same_v<T, int>;

/// The bits of an `int` or of a real float of any width, as a double.
template <class T>
constexpr std::uint64_t double_bits(const T& value) {
  if constexpr (std::is_class_v<T>) {
    return widen_float_bits(value.float_bits());
  } else if constexpr (std::is_same_v<T, float>) {
    return widen_float_bits(__builtin_bit_cast(std::uint32_t, value));
  } else {
    return __builtin_bit_cast(std::uint64_t, static_cast<double>(value));
  }
}

}  // namespace weft::detail

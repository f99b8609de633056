#include "frontend/io/float8.hpp"

#include <cstdint>
#include <limits>

namespace weft::io {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// Which patterns of bits are no finite number.
enum class Specials : std::uint8_t {
  AsInIeee,      ///< The highest exponent is infinity or NaN.
  AllOnes,       ///< Only the highest magnitude is NaN.
  NegativeZero,  ///< Only that is NaN.
};

constexpr double power_of_two(int exponent) {
  double power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  for (; exponent < 0; ++exponent) power /= 2;
  return power;
}

constexpr float magnitude_of(int bits, int fraction_bits, int bias, Specials specials) {
  const int exponent = bits >> fraction_bits;
  const int fraction = bits - (exponent << fraction_bits);
  if (specials == Specials::AllOnes && bits == 0x7F) return not_a_number;
  if (specials == Specials::AsInIeee && exponent == 0x7F >> fraction_bits)
    return fraction == 0 ? std::numeric_limits<float>::infinity() : not_a_number;
  const int significand = exponent == 0 ? 2 * fraction : fraction + (1 << fraction_bits);
  return static_cast<float>(significand * power_of_two(exponent - bias - fraction_bits));
}

constexpr Float8Values signed_values(int fraction_bits, int bias, Specials specials) {
  Float8Values values{};
  for (int bits = 0; bits < 0x80; ++bits) {
    values[bits] = magnitude_of(bits, fraction_bits, bias, specials);
    values[bits + 0x80] = -values[bits];
  }
  if (specials == Specials::NegativeZero) values[0x80] = not_a_number;
  return values;
}

/// The scales of a block of narrow floats, which have no sign and no fraction.
constexpr Float8Values powers_of_two() {
  Float8Values values{};
  for (int bits = 0; bits < 0xFF; ++bits) values[bits] = static_cast<float>(power_of_two(bits - 127));
  values[0xFF] = not_a_number;
  return values;
}

struct Format {
  std::string_view code;
  Float8Values values;
};

constexpr Format formats[] = {
    {"F8_E4M3", signed_values(3, 7, Specials::AllOnes)},
    {"F8_E5M2", signed_values(2, 15, Specials::AsInIeee)},
    {"F8_E4M3FNUZ", signed_values(3, 8, Specials::NegativeZero)},
    {"F8_E5M2FNUZ", signed_values(2, 16, Specials::NegativeZero)},
    {"F8_E8M0", powers_of_two()},
};

}  // namespace

const Float8Values* float8_values(std::string_view code) {
  for (const Format& format : formats) {
    if (format.code == code) return &format.values;
  }
  return nullptr;
}

}  // namespace weft::io

#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>

#include "linalg/bodies.hpp"

namespace weft::linalg {

/// A product of pivots, as `fraction * 2^exponent`, so that no partial product overflows.
template <class T>
struct Determinant {
  using Fraction = std::conditional_t<is_complex(dtype_of<T>), std::complex<double>, double>;

  void multiply_by(T pivot) { fraction = normalised(fraction * normalised(pivot)); }
  [[nodiscard]] Determinant times(T factor) const { return {fraction * Fraction(factor), exponent}; }

  [[nodiscard]] T value() const {
    const auto scaled = [this](double part) {
      return static_cast<RealOf<T>>(
          std::ldexp(part, static_cast<int>(std::clamp<std::int64_t>(exponent, -9999, 9999))) + 0.0);
    };
    if constexpr (is_complex(dtype_of<T>))
      return T(scaled(fraction.real()), scaled(fraction.imag()));
    else
      return scaled(fraction);
  }

  [[nodiscard]] T sign() const {
    const double size = std::abs(fraction);
    return size == 0 ? T(0) : static_cast<T>(fraction / size);
  }

  /// Of its magnitude.
  [[nodiscard]] RealOf<T> logarithm() const {
    // Near 1, the two terms must not cancel.
    const auto near = static_cast<int>(std::clamp<std::int64_t>(exponent, -100, 100));
    return static_cast<RealOf<T>>(std::log(std::ldexp(std::abs(fraction), near)) +
                                  static_cast<double>(exponent - near) * std::numbers::ln2);
  }

  Fraction fraction = 1;
  std::int64_t exponent = 0;

 private:
  Fraction normalised(Fraction number) {
    int power = 0;
    if (std::isfinite(std::abs(number))) std::frexp(std::abs(number), &power);
    exponent += power;
    return number * std::ldexp(1.0, -power / 2) * std::ldexp(1.0, power / 2 - power);
  }
};

}  // namespace weft::linalg

#pragma once

// Central differences that can tell when they are not to be trusted.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>

namespace weft::testing::gradient {

/// A function's values at seven evenly spaced points, with the one of interest in the middle.
class Samples {
 public:
  static constexpr std::size_t count = 7;
  static constexpr double distance_of(std::size_t point) { return (static_cast<double>(point) - 3) * spacing; }

  double& operator[](std::size_t point) { return values_[point]; }
  [[nodiscard]] double middle() const { return values_[count / 2]; }
  [[nodiscard]] bool are_finite() const {
    return std::ranges::all_of(values_, [](double value) { return std::isfinite(value); });
  }

  /// Exact for a polynomial of degree 6.
  [[nodiscard]] double slope() const { return weighted({-1, 9, -45, 0, 45, -9, 1}) / (60 * spacing); }

  /// The fifth and sixth differences, on the scale of a slope. Of a smooth function they leave only rounding errors.
  /// A kink or a jump among the points shows in one or the other, by more than it spoils `slope`.
  [[nodiscard]] double roughness() const {
    const double odd = weighted({-1, 4, -5, 0, 5, -4, 1});
    const double even = weighted({1, -6, 15, -20, 15, -6, 1});
    return std::max(std::abs(odd), std::abs(even)) / spacing;
  }

 private:
  /// A wider one meets more kinks, and a narrower one magnifies rounding errors.
  static constexpr double spacing = 0x1p-15;

  [[nodiscard]] double weighted(const std::array<double, count>& weights) const {
    return std::inner_product(weights.begin(), weights.end(), values_.begin(), 0.0);
  }

  std::array<double, count> values_ = {};
};

}  // namespace weft::testing::gradient

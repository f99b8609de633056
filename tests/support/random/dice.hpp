#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <type_traits>
#include <utility>

#include <weft/dtype.hpp>
#include <weft/shape.hpp>

namespace weft::testing {

/// SplitMix64. The standard distributions differ between libraries, and a seed must mean one program everywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) { state_ = bits(); }

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }
  /// In [0, count).
  std::int64_t below(detail::Integer count) {
    return static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(count.value));
  }
  /// In [low, high].
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  double real(double low, double high) { return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53; }
  bool percent(int chance) { return below(100) < chance; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return std::data(choices)[below(choices.size())];
  }
  template <class Range>
  const auto& pick_from(const Range& choices) {
    return *std::next(std::begin(choices), below(std::size(choices)));
  }

  Axes permutation(std::size_t rank) {
    Axes order;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      order.push_back(static_cast<std::int64_t>(axis));
      std::swap(order[axis], order[below(axis + 1)]);
    }
    return order;
  }

  DType dtype() { return static_cast<DType>(below(std::size(detail::dtype_table))); }

  /// A value at which operations tend to go wrong.
  template <class T>
  T edge_value() {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>) {
      const T magnitude = pick<T>({0, 0, 1, 0.5, 2.5, 255.5, 0x1p31, 0x1p63, 0x1p64, 3e9F, Limits::quiet_NaN(),
                                   Limits::infinity(), Limits::max(), Limits::min(), Limits::denorm_min()});
      return percent(50) ? magnitude : -magnitude;
    } else {
      return pick<T>({0, 1, static_cast<T>(-1), Limits::min(), Limits::max(), static_cast<T>(8 * sizeof(T))});
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace weft::testing

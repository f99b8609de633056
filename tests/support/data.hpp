#pragma once

// Test data, made by host loops so that it does not depend on the code under test.

#include <algorithm>
#include <cstdint>

#include <weft/weft.hpp>

#include "tests/support/random/dice.hpp"

namespace weft::testing {

/// Element `i`, in row-major order, is `value(i)`.
template <class T, class Function>
Tensor<T> tabulate(const Shape& shape, Function value) {
  Tensor<T> tensor = empty<T>(shape);
  std::int64_t position = 0;
  for (T& element : tensor) element = static_cast<T>(value(position++));
  return tensor;
}

/// 0, 1, 2, ... in row-major order.
template <class T = int>
Tensor<T> counting(const Shape& shape) {
  return tabulate<T>(shape, [](std::int64_t position) { return position; });
}

/// Uniform in [-1, 1).
template <class T = float>
Tensor<T> noise(const Shape& shape, std::uint64_t seed = 0) {
  Dice dice(seed);
  return tabulate<T>(shape, [&](std::int64_t /*position*/) { return dice.real(-1, 1); });
}

/// The elements of `pattern`, `copies` times over, along one axis.
template <class T>
Tensor<T> tiled(const Tensor<T>& pattern, std::int64_t copies) {
  Tensor<T> tensor = empty<T>({pattern.size() * copies});
  for (T* next = tensor.begin(); next != tensor.end();) next = std::copy(pattern.begin(), pattern.end(), next);
  return tensor;
}

}  // namespace weft::testing

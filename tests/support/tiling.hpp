#pragma once

#include <doctest/doctest.h>

#include <cstdint>

#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {

/// Makes vectors that repeat a pattern.
struct Tiling {
  template <class T>
  [[nodiscard]] Tensor<T> of(const Tensor<T>& pattern) const {
    return tiled(pattern, copies);
  }
  [[nodiscard]] Tensor<float> f32(const Tensor<float>& pattern) const { return of(pattern); }
  [[nodiscard]] Tensor<std::int32_t> i32(const Tensor<std::int32_t>& pattern) const { return of(pattern); }

  std::int64_t copies;
};

/// Runs `check` with patterns as they are, repeated to fill vectors and a tail, and repeated to occupy three threads;
/// each in specialised and in generic kernels.
template <class Check>
void at_every_scale(Check check) {
  const SavedSettings saved;
  set_num_threads(3);
  for (const bool is_generic : {false, true}) {
    set_specialization(is_generic ? Specialization::never : Specialization::always);
    for (const std::int64_t copies : {1, 67, 100'003}) {
      CAPTURE(is_generic);
      CAPTURE(copies);
      check(Tiling{copies});
    }
  }
}

}  // namespace weft::testing

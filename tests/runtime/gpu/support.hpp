#pragma once

#include <doctest/doctest.h>

#include <string>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/random/program.hpp"

namespace weft::testing {

inline const Device cpu = Device::cpu();
inline const Device gpu = Device::cuda(0);

/// Whether `formula` gives the same bits on the GPU as on the CPU, and leaves its result there.
template <class Formula, class... Operands>
Verdict agrees(Formula formula, const Operands&... operands) {
  const auto on_gpu = [&](auto... moved) { return eval(formula(moved...)); }(operands.to(gpu)...);
  if (on_gpu.device() != gpu) return {"the result is on " + to_string(on_gpu.device())};
  const auto block_of = [](const AnyTensor& x) {
    const auto* const first = static_cast<const std::byte*>(x.data());
    return Outcome{{{"the result", x.dtype(), Bytes(first, first + x.nbytes())}}};
  };
  const auto expected = [&](auto... copied) { return eval(formula(copied...)); }(operands.to(cpu)...);
  return {first_difference(block_of(expected), block_of(on_gpu.to(cpu)))};
}

#define AGREES(parameters, formula, ...) CHECK(agrees([=] parameters { return formula; }, __VA_ARGS__))

inline bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// Seeded values from -2 to 2.
template <class T = float>
Tensor<T> sample(const Shape& shape, std::uint64_t seed = 0) {
  Tensor values = empty<T>(shape);
  Dice dice(seed + static_cast<std::uint64_t>(values.size()));
  for (T& value : values) value = static_cast<T>(dice.real(-2, 2));
  return values;
}

inline Tensor<std::int64_t> sample_indices(const Shape& shape, std::int64_t extent) {
  Tensor indices = empty<std::int64_t>(shape);
  Dice dice(static_cast<std::uint64_t>(extent));
  for (std::int64_t& index : indices) index = dice.between(-extent, extent - 1);
  return indices;
}

}  // namespace weft::testing

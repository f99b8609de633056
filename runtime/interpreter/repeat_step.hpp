#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "graph/loops/outline.hpp"
#include "runtime/interpreter/array.hpp"

namespace weft::runtime {

/// Runs a loop, and returns its last states and then its stacks. `evaluate` runs one step, given all its slots.
[[nodiscard]] std::vector<Array> repeat_step(const graph::LoopStep& step, std::int64_t count, std::vector<Array> inputs,
                                             std::span<const std::uint64_t> arguments,
                                             const std::function<void(std::span<const std::uint64_t>)>& evaluate);

}  // namespace weft::runtime

#pragma once

#include <cstdint>
#include <span>

#include "tests/runtime/gpu/simulator/memory.hpp"
#include "tests/runtime/gpu/simulator/ptx.hpp"
#include "tests/runtime/gpu/simulator/simulator.hpp"

namespace weft::simulator {

struct Grid {
  std::int64_t blocks;
  int threads;
  std::int64_t sampled_blocks;  ///< 0 for all.
  std::size_t shared_bytes;
};

/// Runs blocks and warps from the last to the first, which no kernel may mind. Throws std::runtime_error at a fault.
LaunchRecord execute(const Kernel& kernel, Grid grid, std::span<const std::byte> parameter, GlobalMemory& memory);

}  // namespace weft::simulator

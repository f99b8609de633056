#pragma once

// A stand-in for NVIDIA's driver, which runs PTX on the host. Only tests load it, as libcuda.so.1. It has two GPUs of
// 8 GiB. A fault in a kernel comes back from the next wait for its stream, as an error that says what happened.
//
// SIMULATOR_GPUS, SIMULATOR_CAPABILITY (as 90), SIMULATOR_VERSION (as 12010), and SIMULATOR_CUBLAS, SIMULATOR_CUSOLVER
// and SIMULATOR_CUFFT (as 1) make it another machine.

#include <cstdint>
#include <vector>

namespace weft::simulator {

/// What one launch did, in the blocks that ran.
struct LaunchRecord {
  std::int64_t blocks = 0;  ///< All, whether or not they ran.
  std::int64_t simulated_blocks = 0;
  std::int64_t block_threads = 0;
  std::int64_t busy_threads = 0;  ///< Those that touched global memory.
  /// Of global memory: the distinct bytes of each access of a warp, and those of the 32-byte sectors that hold them.
  std::int64_t wanted_bytes = 0, moved_bytes = 0;
  std::int64_t wide_bytes = 0;  ///< The wanted ones that moved 16 to a thread.
};

/// The launches that have run since the last call.
[[nodiscard]] std::vector<LaunchRecord> take_launches();

/// What the host has asked for.
struct Calls {
  std::int64_t waits = 0;     ///< For the whole queue, or for work that was not done yet.
  std::int64_t launches = 0;  ///< Of single kernels, also into a graph that is being captured.
  std::int64_t graphs = 0, products = 0;
};

/// Since the last call.
[[nodiscard]] Calls take_calls();

/// From now on, runs only so many blocks of a launch, evenly spread. 0 is all. New memory then holds zeros.
void sample_blocks(std::int64_t count);

/// What has been allocated and not freed.
[[nodiscard]] std::int64_t allocation_count();

}  // namespace weft::simulator

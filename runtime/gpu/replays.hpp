#pragma once

// A CUDA graph queues all the launches of a plan with one call to the driver. It holds their addresses and scalars, so
// it serves a call that repeats an earlier one exactly, as the calls in a loop do once the pool has settled.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "core/devices/gpu.hpp"

namespace weft::runtime::gpu {

/// The recent calls of one plan on one GPU.
class Replays {
 public:
  /// `launch` queues the call on a stream, and must do the same for the same `words`. Expects the GPU to be current.
  void queue(const Gpu& gpu, std::vector<std::uint64_t> words, const std::function<void(Handle stream)>& launch);

 private:
  struct Call {
    std::shared_ptr<void> graph;
    std::int64_t count = 0, last_use = 0;
  };

  std::map<std::vector<std::uint64_t>, Call> calls_;  ///< Needs Lock::Devices.
  std::int64_t clock_ = 0;
};

}  // namespace weft::runtime::gpu

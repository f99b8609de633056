#pragma once

#include <cstdint>
#include <vector>

#include "core/devices/gpu.hpp"
#include "runtime/plan/plan.hpp"

namespace weft::runtime::gpu {

/// Finishes a plan whose program has a GPU's code. It needs no driver.
void prepare(Plan& plan);

/// Has the driver compile the plan's PTX, unless it has for this GPU. Returns whether it did now.
bool load(const Plan& plan, Gpu& gpu);

struct RunOptions {
  LaunchObserver* observer = nullptr;
  bool uses_libraries = false;
  bool are_indices_good = false;  ///< See HostChecks.
};

/// Queues the launches. It waits only for the verdict on indices, and after each launch if there is an observer.
void run(const BoundPlan& bound, std::vector<std::uint64_t>& arguments, Gpu& gpu, const RunOptions& options);

}  // namespace weft::runtime::gpu

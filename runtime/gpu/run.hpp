#pragma once

#include <cstdint>
#include <vector>

#include "runtime/dispatch/plan.hpp"
#include "runtime/gpu/gpu.hpp"

namespace weft::runtime::gpu {

/// Finishes a plan whose program has a GPU's code. It needs no driver.
void prepare(Plan& plan);

/// Has the driver compile the plan's PTX, unless it has for this GPU. Returns whether it did now.
bool load(const Plan& plan, const Gpu& gpu);

/// Queues the launches. It waits only for a check of indices, and after each launch if there is an observer.
void run(const BoundPlan& bound, std::vector<std::uint64_t>& arguments, Gpu& gpu, LaunchObserver* observer);

}  // namespace weft::runtime::gpu

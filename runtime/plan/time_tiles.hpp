#pragma once

// Runs many steps of a loop on one block of its states, while that is in the cache.
//
// Each launch of a step computes a window that its slots give, and reads only within a reach of it. So a block can go
// on without its neighbours if it shrinks by the reach at each launch, and the wedges that are left between the blocks
// follow. Nothing is computed twice, and the launches are those of an untiled loop, so the bits are too.
//
//     launch 3    B     A A     B B B B B B     A A     B B
//     launch 2    B   A A A A A   B B B B   A A A A A   B        A: the blocks, on any threads
//     launch 1      A A A A A A A   B B   A A A A A A A          B: then the wedges, the outermost across both ends
//     launch 0    A A A A A A A A A A A A A A A A A A A A
//
// Within a block or a wedge, a front moves along the first axis, with each launch one reach behind the one before.

#include <cstddef>
#include <cstdint>

#include "runtime/plan/plan.hpp"

namespace weft::runtime {

/// The launch of a loop that has local axes.
void run_in_time_tiles(const Plan& plan, std::size_t index, const std::uint64_t* arguments, const std::int64_t* sizes,
                       Runner runner);

}  // namespace weft::runtime

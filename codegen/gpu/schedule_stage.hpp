#pragma once

#include <vector>

#include "codegen/gpu/rows.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// Adds the loops of each stage of a tile to the nest, and lays out their shared memory.
///
///     stage 0: for i: t[i] = f(x[i])             =>   each thread, for its i: shared[i] = f(x[i])
///     stage 1: for i: out[i] = t[i] + t[i + 1]        barrier
///                                                     each thread, for its i: out[i] = shared[i] + shared[i + 1]
void schedule_stages(std::vector<Stage> stages, const Group& group, const std::optional<RowLayout>& rows,
                     Staging& staging, const runtime::Target& target, Nest& nest);

}  // namespace weft::codegen::gpu

#pragma once

#include <vector>

#include "codegen/gpu/rows.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// Gives the nest a block for each stage of a tile, and lays out their shared memory.
void schedule_stages(std::vector<Stage> stages, const Group& group, const std::optional<RowLayout>& rows,
                     Staging& staging, const runtime::Target& target, Nest& nest);

}  // namespace weft::codegen::gpu

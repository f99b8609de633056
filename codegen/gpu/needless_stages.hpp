#pragma once

#include <vector>

#include "codegen/fusion/group.hpp"
#include "codegen/stages/find_stages.hpp"

namespace weft::codegen::gpu {

/// Finds the stages that would pass through shared memory for nothing, and marks them to be inlined in the next round:
/// each group reads their elements just once, or can hold them in registers. Returns whether there are any.
///
///     for i: shared[i] = exp(x[i])       =>   for i: out[i] = exp(x[i]) + y[i]
///     for i: out[i] = shared[i] + y[i]
bool inline_needless_stages(const Staging& staging, const std::vector<Group>& groups, StageOverrides& overrides);

}  // namespace weft::codegen::gpu

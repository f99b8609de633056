#pragma once

#include <vector>

#include "codegen/fusion/group.hpp"
#include "codegen/stages/find_stages.hpp"

namespace weft::codegen::gpu {

/// Notes the stages that would pass through shared memory for nothing: each group reads their elements just once, or
/// holds them in registers wherever they are inlined. Returns whether there are any.
bool learn_from_groups(const Staging& staging, const std::vector<Group>& groups, Lessons& lessons);

}  // namespace weft::codegen::gpu

#pragma once

#include "codegen/ir/loops.hpp"
#include "runtime/plan/plan.hpp"

namespace weft::codegen {

/// What the runtime needs in order to run the nests: how to compute their sizes, and when each temporary lives.
[[nodiscard]] runtime::Program program_of(const LoopPlan& plan);

}  // namespace weft::codegen

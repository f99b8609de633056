#pragma once

#include <span>

#include "codegen/ir/loops.hpp"
#include "graph/loops/outline.hpp"

namespace weft::codegen {

/// The step of an outlined loop, lowered.
struct LoweredStep {
  LoopPlan plan;
  Index count;
};

/// Gives the nest of each outlined loop the plan of its step, and adds a temporary for all the memory that its steps
/// need besides the loop's results. Expects temporaries to have no slots yet.
void attach_steps(LoopPlan& plan, std::span<const graph::LoopStep> steps, std::span<const LoweredStep> lowered);

}  // namespace weft::codegen

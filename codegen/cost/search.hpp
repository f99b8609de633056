#pragma once

// The rules decide one thing at a time, and cannot see what that does to the loops in the end. So where a plan is
// predicted to take much longer than its graph should, this changes one choice at a time, and keeps what is faster.
//
//   rules:   %7.inline = yes   7 taps each compute a smoothed row   4.7 ms
//   trial:   %7.inline = no    the rows go through a temporary      1.2 ms, kept

#include <functional>
#include <vector>

#include "codegen/ir/loops.hpp"
#include "codegen/rewrite/sized_graph.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Each is one choice with another value. Those with most at stake come first, and those with nothing are left out.
[[nodiscard]] Choices changes_to_try(const Choices& made);

/// Takes the rules' plan and the chooser with which `build` made it, and leaves the best plan with its chooser. The
/// number of trials follows from the predicted gain and the graph's size, and not from a clock, so that the result is
/// the same on any machine.
void search(const SizedGraph& sized, const runtime::Target& target, const std::function<LoopPlan(Chooser&)>& build,
            LoopPlan& plan, Chooser& chooser);

}  // namespace weft::codegen

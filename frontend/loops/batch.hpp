#pragma once

// From the formula of one step to that of all steps at once.
//
//     x = input(xs);  tanh(x @ w)   =>   tanh(xs @ w)

#include "frontend/loops/substitute.hpp"

namespace weft::loops {

/// The values of each root in every step of a loop, stacked on a new first axis. `stacked` has them for some nodes
/// within the step, among which are all its arguments that the roots read.
[[nodiscard]] Nodes for_all_steps(std::span<const NodeRef> roots, const Node& steps, Replacements stacked);

/// The same roots. Their checks of indices and their reductions that read inputs of the loop but no state are computed
/// before it, for all steps at once, where that takes no more memory than a few times those inputs.
[[nodiscard]] Nodes with_work_hoisted(std::span<const NodeRef> roots, const LoopBuilder& loop);

}  // namespace weft::loops

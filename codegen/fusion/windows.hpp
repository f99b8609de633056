#pragma once

// Lets the nests of a loop's step compute only a window of their results, so that the runtime can run many steps on
// one part of the states. See runtime/plan/time_tiles.hpp.
//
//     for i < n: next[i] = u[i - 1] + u[i + 1]   =>   for $first <= i < $first + $length: ...

#include <vector>

#include "codegen/fusion/find_groups.hpp"
#include "graph/loops/outline.hpp"

namespace weft::codegen {

constexpr double shortest_window_axis = 16;

/// The part of one axis of a group's root that it computes.
struct Window {
  int axis;
  Index first, length;
};

struct Windows {
  std::vector<LocalAxis> axes{};
  std::vector<std::vector<Window>> of_groups{};  ///< For each group, one on each of those axes.
};

/// Finds up to two long axes of the states on which every value of the step depends only on nearby ones, and every
/// group can be cut. `sized` is the step after its rewrites, and `inlined` are its scatters that write a box.
[[nodiscard]] Windows find_windows(const graph::LoopStep& step, const SizedGraph& sized,
                                   const std::set<graph::NodeId>& inlined, const Fusion& fusion);

}  // namespace weft::codegen

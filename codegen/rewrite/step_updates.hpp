#pragma once

// How the step of a loop writes a part of a state. A few elements are written where they are. Most of the state is
// written with the rest of it, so that the step stays one pass:
//
//     next = scatter(u, [1:-1], v)   =>   for i: next[i] = 1 <= i < n - 1 ? v[i - 1] : u[i]

#include <set>

#include "codegen/rewrite/sized_graph.hpp"
#include "graph/loops/outline.hpp"

namespace weft::codegen {

/// Makes each state that the step changes only in part the same memory as its next value.
void update_small_parts_in_place(graph::LoopStep& step);

/// The scatters of a step that write a slice, and that are not in place. `sized` is the step after its rewrites.
[[nodiscard]] std::set<graph::NodeId> slices_to_inline(const graph::LoopStep& step, const SizedGraph& sized);

/// The other scatters that can go on in the array of the scatter before them, as only their own operands still read it.
[[nodiscard]] std::set<graph::NodeId> scatters_to_chain(const SizedGraph& sized,
                                                        const std::set<graph::NodeId>& inlined);

/// The next states that others read through a view, as the fields of a staggered grid do. Each is written before its
/// readers, since computing it again with a halo would cost more than the launch.
[[nodiscard]] std::set<graph::NodeId> results_to_read_back(const graph::Graph& step);

}  // namespace weft::codegen

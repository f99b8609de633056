#pragma once

// Before and after, in one stage for all the matrices:
//
//     x = routine linalg.solve2 a, b   =>   swap = |a00| < |a10|;  ...;  x1 = ...;  x0 = ...;  x = concat x0, x1

#include <set>

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Replaces weft::linalg's Calls for small matrices by their arithmetic, so that the lanes lie across the batch, and
/// what makes the matrices fuses into it. On a CPU a short batch keeps its Call, which costs no time to compile.
/// It renumbers the nodes, and `kept` with them. It returns the concats that gather each Call's results.
std::set<graph::NodeId> expand_small_matrices(SizedGraph& sized, bool is_for_gpu, std::set<graph::NodeId>& kept);

}  // namespace weft::codegen

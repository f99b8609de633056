#pragma once

#include <vector>

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Replaces the sorts and medians of short rows by fixed sequences of comparisons, which are elementwise ops, and so
/// fuse and fill vectors. They give the bits of the Calls. Returns the results of the sorts: each is one choice among
/// all of its row's values, which therefore must not be given loops of their own.
///
///     m[i] = median(x[i, 0], x[i, 1], x[i, 2])   =>   low, high = min(x[i, 0], x[i, 1]), max(x[i, 0], x[i, 1])
///                                                     m[i] = max(low, min(high, x[i, 2]))
std::vector<graph::NodeId> use_sort_networks(SizedGraph& sized);

}  // namespace weft::codegen

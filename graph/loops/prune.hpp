#pragma once

#include "graph/graph.hpp"

namespace weft::graph {

/// Drops the states and values of each loop that no result needs, with all that only they read.
///
///     a, b = iterate((a, b) -> (f(a), g(a, b)));  out = a   =>   a = iterate(a -> f(a));  out = a
[[nodiscard]] Graph prune_loops(Graph graph);

}  // namespace weft::graph

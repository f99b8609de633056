#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "graph/graph.hpp"

namespace weft::graph {

/// What a generic graph still assumes, from most to least.
enum class Assume : std::uint8_t {
  Order,        ///< Which strides are 0 or 1, and which axes follow each other without a gap.
  UnitStrides,  ///< Which strides are 0 or 1, so that rows may have gaps between them.
  Nothing,      ///< Any strides.
};

struct Generic {
  Graph graph;
  std::vector<std::int64_t> symbols;  ///< The values that give back the original graph.
};

/// Replaces the extents of a graph without symbols by symbols. Extents share one only where the wiring makes them
/// equal, never because their values agree, so every shape of one expression gives the same graph.
///
///     a[3, 8] + b[3, 8], with strides [8, 1]   =>   a[n0, n1] + b[n0, n1], with strides [n1, 1]
[[nodiscard]] Generic generalize(const Graph& exact, Assume assume);

/// Calls `visit` on each extent, stride and step of the graph.
void for_each_dim(Graph& graph, const std::function<void(Dim&)>& visit);

/// The graph with a value for each of its symbols.
[[nodiscard]] Graph instantiate(Graph graph, const std::vector<std::int64_t>& symbols);

}  // namespace weft::graph

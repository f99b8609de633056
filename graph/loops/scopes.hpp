#pragma once

// Which nodes of a graph belong to which loop. See kind::Loop.

#include <vector>

#include "graph/graph.hpp"

namespace weft::graph {

[[nodiscard]] bool has_loops(const Graph& graph);

/// For each node, the Steps of the loops outside of which it has no value, in increasing order.
[[nodiscard]] std::vector<std::vector<NodeId>> open_loops(const Graph& graph);

/// Whether every result has a value. One that has not reads the argument of a body from within that body.
[[nodiscard]] bool is_closed(const Graph& graph);

/// Whether each loop has one Body, which lists each of its states once.
[[nodiscard]] bool has_whole_loops(const Graph& graph);

/// The next value of one of a Body's states.
[[nodiscard]] NodeId next_of(const Node& body, NodeId state);

struct LoopParts {
  NodeId steps, body;
  std::vector<NodeId> states{}, nexts{};
  std::vector<NodeId> results{};
  /// The nodes that it computes at each step, those of inner loops too, in order.
  std::vector<NodeId> inside{};
  bool has_condition = false;
};

/// The loops that are inside no other, in the order of their bodies.
[[nodiscard]] std::vector<LoopParts> outer_loops(const Graph& graph);

}  // namespace weft::graph

#pragma once

#include <utility>
#include <vector>

#include "graph/graph.hpp"

namespace weft::codegen::gpu {

/// A graph in which each node is what `replace(builder, id, node, renamed)` returns. The node's inputs have their new
/// ids, and `renamed` has those of all earlier nodes.
template <class Replace>
graph::Graph rebuilt(const graph::Graph& graph, const Replace& replace) {
  graph::GraphBuilder builder;
  std::vector<graph::NodeId> renamed;
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    graph::Node node = graph[id];
    for (graph::NodeId& input : node.inputs) input = renamed[input];
    renamed.push_back(replace(builder, id, std::move(node), renamed));
  }
  std::vector<graph::Result> results = graph.results;
  for (graph::Result& result : results) result.node = renamed[result.node];
  return std::move(builder).finish(std::move(results), graph.slot_count, graph.symbol_count);
}

}  // namespace weft::codegen::gpu

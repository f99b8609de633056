#include "graph/loops/prune.hpp"

#include <map>
#include <utility>
#include <vector>

namespace weft::graph {
namespace {

using kind::Loop;

std::vector<bool> find_needed(const Graph& graph) {
  std::map<NodeId, NodeId> nexts;
  for (const Node& node : graph.nodes) {
    for (int k = 0; node.is(LoopRole::Body) && k < node.as<Loop>().number; ++k)
      nexts[node.inputs[Loop::state_input(k)]] = node.inputs[Loop::next_input(k)];
  }
  std::vector<bool> is_needed(graph.nodes.size());
  std::vector<NodeId> pending;
  for (const Result& result : graph.results) pending.push_back(result.node);
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (is_needed[id]) continue;
    is_needed[id] = true;
    const Node& node = graph[id];
    const auto count = !node.is(LoopRole::Body) ? std::ssize(node.inputs) : node.as<Loop>().has_condition ? 2 : 1;
    pending.insert(pending.end(), node.inputs.begin(), node.inputs.begin() + count);
    if (node.is(LoopRole::State)) pending.push_back(nexts.at(id));
  }
  return is_needed;
}

}  // namespace

Graph prune_loops(Graph graph) {
  const std::vector<bool> is_needed = find_needed(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node& node = graph[id];
    if (node.is(LoopRole::Stack) && is_needed[id]) graph[node.inputs[0]].inputs.push_back(node.inputs[1]);
    if (!node.is(LoopRole::Body)) continue;
    std::vector<NodeId> kept = {node.inputs[0]};
    for (int k = 0; k < node.as<Loop>().number; ++k) {
      const NodeId state = node.inputs[Loop::state_input(k)];
      if (is_needed[state]) kept.insert(kept.end(), {state, node.inputs[Loop::next_input(k)]});
    }
    node.as<Loop>().number = static_cast<int>(kept.size() / 2);
    node.inputs = std::move(kept);
  }
  GraphBuilder builder;
  for (Node& node : graph.nodes) builder.add_apart(std::move(node));
  return std::move(builder).finish(std::move(graph.results), graph.slot_count, graph.symbol_count);
}

}  // namespace weft::graph

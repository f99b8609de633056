#include "graph/loops/scopes.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

namespace weft::graph {

bool has_loops(const Graph& graph) { return std::ranges::count(graph.nodes, NodeKind::Loop, &Node::kind) > 0; }

std::vector<std::vector<NodeId>> open_loops(const Graph& graph) {
  std::vector<std::vector<NodeId>> all;
  for (const Node& node : graph.nodes) {
    std::vector<NodeId> open;
    if (node.is(LoopRole::Steps)) open = {static_cast<NodeId>(all.size())};
    for (const NodeId input : node.inputs) {
      if (all[input].empty()) continue;
      const std::vector<NodeId> before = std::exchange(open, {});
      std::ranges::set_union(before, all[input], std::back_inserter(open));
    }
    if (node.is(LoopRole::Body)) std::erase(open, node.inputs[0]);
    if (node.is(LoopRole::Last) || node.is(LoopRole::Stack)) std::erase(open, graph[node.inputs[0]].inputs[0]);
    all.push_back(std::move(open));
  }
  return all;
}

bool is_closed(const Graph& graph) {
  if (!has_loops(graph)) return true;
  const std::vector<std::vector<NodeId>> open = open_loops(graph);
  return std::ranges::all_of(graph.results, [&](const Result& result) { return open[result.node].empty(); });
}

bool has_whole_loops(const Graph& graph) {
  std::set<NodeId> listed;
  std::set<std::pair<NodeId, int>> numbers;
  for (const Node& node : graph.nodes) {
    const bool is_state = node.is(LoopRole::State);
    if ((is_state || node.is(LoopRole::Steps)) &&
        !numbers.emplace(is_state ? node.inputs[0] : absent, node.as<kind::Loop>().number).second)
      return false;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Node& input = graph[node.inputs[i]];
      if ((input.is(LoopRole::Steps) || input.is(LoopRole::Body)) && (i > 0 || node.kind() != NodeKind::Loop))
        return false;
    }
    if (!node.is(LoopRole::Body)) continue;
    if (!listed.insert(node.inputs[0]).second) return false;
    for (int k = 0; k < node.as<kind::Loop>().number; ++k) {
      if (!listed.insert(node.inputs[kind::Loop::state_input(k)]).second) return false;
    }
  }
  return listed.size() == numbers.size();
}

NodeId next_of(const Node& body, NodeId state) {
  int k = 0;
  while (body.inputs.at(kind::Loop::state_input(k)) != state) ++k;
  return body.inputs[kind::Loop::next_input(k)];
}

std::vector<LoopParts> outer_loops(const Graph& graph) {
  const std::vector<std::vector<NodeId>> open = open_loops(graph);
  std::vector<LoopParts> loops;
  std::vector<int> owners(graph.nodes.size(), absent);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (!open[id].empty()) continue;
    if (node.is(LoopRole::Last) || node.is(LoopRole::Stack)) {
      loops[owners[id] = owners[node.inputs[0]]].results.push_back(id);
    } else if (node.is(LoopRole::Body)) {
      owners[id] = static_cast<int>(loops.size());
      LoopParts& loop = loops.emplace_back(LoopParts{node.inputs[0], id});
      loop.has_condition = node.as<kind::Loop>().has_condition;
      for (int k = 0; k < node.as<kind::Loop>().number; ++k) {
        loop.states.push_back(node.inputs[kind::Loop::state_input(k)]);
        loop.nexts.push_back(node.inputs[kind::Loop::next_input(k)]);
      }
    }
  }
  for (NodeId id = graph.size(); id-- > 0;) {
    for (const NodeId input : graph[id].inputs) {
      if (!open[input].empty()) owners[input] = owners[id];
    }
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!open[id].empty()) loops[owners[id]].inside.push_back(id);
  }
  return loops;
}

}  // namespace weft::graph

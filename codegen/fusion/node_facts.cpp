#include "codegen/fusion/node_facts.hpp"

#include <algorithm>

namespace weft::codegen {

std::vector<NodeFacts> find_node_facts(const graph::Graph& graph) {
  using graph::NodeKind;
  // A shared input counts once for each path to it, so the sum could grow exponentially.
  constexpr double highest_cost = 1000;
  std::vector<NodeFacts> all;
  int source_count = 0;
  for (const graph::Node& node : graph.nodes) {
    NodeFacts facts;
    const bool is_source = node.kind == NodeKind::Load || node.kind == NodeKind::Reduce;
    if (node.kind == NodeKind::Elementwise) facts.own_cost = math::cost_of(signature_of(graph, node));
    if (is_source || node.kind == NodeKind::Iota) facts.own_cost = 1;
    facts.inlined_cost = facts.own_cost;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const NodeFacts& input = all[node.inputs[i]];
      facts.level = std::max(facts.level, input.level + (node.kind == NodeKind::Reduce ? 1 : 0));
      if (is_source || (i > 0 && node.inputs[i] == node.inputs[i - 1])) continue;
      facts.inlined_cost = std::min(facts.inlined_cost + input.inlined_cost, highest_cost);
      facts.sources |= input.sources;
    }
    if (is_source) facts.sources = std::uint64_t{1} << (source_count++ % 64);
    all.push_back(facts);
  }
  return all;
}

}  // namespace weft::codegen

#include "codegen/fusion/node_facts.hpp"

#include <algorithm>

namespace weft::codegen {
namespace {

/// Of finding out on which side of an edge a vector lies.
constexpr double cost_of_a_bend = 6;

bool has_edge(const graph::AxisRead& read) { return read.edge != graph::Edge::None; }

std::uint64_t varying_axes_of(const graph::Node& node, const std::vector<NodeFacts>& all) {
  if (node.kind != graph::NodeKind::Elementwise && node.kind != graph::NodeKind::View)
    return node.shape.empty() ? 0 : UINT64_MAX;
  std::uint64_t axes = 0;
  for (const graph::NodeId input : node.inputs) axes |= all[input].varying_axes;
  if (node.kind == graph::NodeKind::Elementwise) return axes;
  std::uint64_t walked = 0;
  for (std::size_t axis = 0; axis < node.reads.size(); ++axis) {
    for (const int own : {node.reads[axis].axis, node.reads[axis].window})
      walked |= own != graph::absent ? (axes >> axis & 1) << own : 0;
  }
  return walked;
}

bool is_overwritten(const graph::Graph& graph, const graph::Node& node) {
  return node.kind == graph::NodeKind::Load && std::ranges::any_of(graph.results, [&](const graph::Result& result) {
           return overlap_with(result, node.memory.address) != graph::Overlap::None;
         });
}

}  // namespace

std::vector<NodeFacts> find_node_facts(const graph::Graph& graph) {
  using graph::NodeKind;
  // A shared input counts once for each path to it, so the sum could grow exponentially.
  constexpr double highest_cost = 1000;
  std::vector<NodeFacts> all;
  int source_count = 0;
  for (const graph::Node& node : graph.nodes) {
    NodeFacts facts;
    const bool is_source = node.kind == NodeKind::Load || node.kind == NodeKind::Reduce ||
                           node.kind == NodeKind::Scan || node.kind == NodeKind::Scatter ||
                           node.kind == NodeKind::Routine;
    facts.varying_axes = varying_axes_of(node, all);
    facts.reads_a_target = is_overwritten(graph, node);
    if (node.kind == NodeKind::Elementwise) facts.own_cost = math::cost_of(signature_of(graph, node));
    if (is_source || node.kind == NodeKind::Iota || node.kind == NodeKind::Gather) facts.own_cost = 1;
    if (node.kind == NodeKind::Concat || std::ranges::any_of(node.reads, has_edge)) facts.own_cost = cost_of_a_bend;
    facts.inlined_cost = facts.own_cost;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      NodeFacts& input = all[node.inputs[i]];
      ++input.readers;
      facts.reads_a_target = facts.reads_a_target || input.reads_a_target;
      facts.level = std::max(facts.level, input.level + (node.kind == NodeKind::Reduce ? 1 : 0));
      if (is_source || (i > 0 && node.inputs[i] == node.inputs[i - 1])) continue;
      facts.inlined_cost = std::min(facts.inlined_cost + input.inlined_cost, highest_cost);
      facts.sources |= input.sources;
    }
    if (is_source) facts.sources = std::uint64_t{1} << (source_count++ % 64);
    all.push_back(facts);
  }
  for (const graph::Result& result : graph.results) ++all[result.node].readers;
  return all;
}

}  // namespace weft::codegen

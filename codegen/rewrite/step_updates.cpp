#include "codegen/rewrite/step_updates.hpp"

#include <algorithm>

#include "codegen/rewrite/rebuild.hpp"

namespace weft::codegen {
namespace {

using graph::absent;
using graph::Node;
using graph::NodeId;
using graph::NodeKind;

bool writes_a_box(const graph::Graph& graph, const Node& node) {
  if (node.kind() != NodeKind::Scatter || !indices_of(node).empty()) return false;
  const graph::Dims& domain = domain_of(graph, node);
  for (int axis = 0; axis < std::ssize(domain); ++axis) {
    const auto walks = std::ranges::count(node.reads(), axis, &graph::AxisRead::axis);
    if (walks > 1 || (walks == 0 && domain[axis] != graph::Dim{1})) return false;
  }
  return std::ranges::all_of(
      node.reads(), [](const graph::AxisRead& read) { return read.axis == absent || read.step == graph::Dim{1}; });
}

bool writes_most(const SizedGraph& sized, const Node& node) {
  const auto has_axis = [&](const graph::AxisRead& read) { return read.axis != absent; };
  const graph::Dims& domain = domain_of(sized.graph, node);
  return writes_a_box(sized.graph, node) && 4 * sized.size_of(domain) >= sized.size_of(node.shape) &&
         std::ranges::any_of(node.reads(), has_axis);
}

}  // namespace

void update_small_parts_in_place(graph::LoopStep& step) {
  const SizedGraph sized(step.graph, step.graph.assumed);
  for (int k = 0; k < step.state_count; ++k) {
    graph::Result& next = step.graph.results[k];
    NodeId base = next.node;
    while (step.graph[base].kind() == NodeKind::Scatter && !writes_most(sized, step.graph[base]))
      base = step.graph[base].inputs[0];
    if (base != next.node && step.graph[base].kind() == NodeKind::Load && step.graph[base].slot() == step.inputs[k])
      next.aliases = {{step.inputs[k], graph::Overlap::Same}};
  }
}

std::set<NodeId> slices_to_inline(const graph::Graph& step) {
  std::set<NodeId> inlined;
  for (NodeId id = 0; id < step.size(); ++id) {
    if (writes_a_box(step, step[id])) inlined.insert(id);
  }
  for (const graph::Result& result : step.results) {
    for (NodeId id = result.node; !result.aliases.empty() && step[id].kind() == NodeKind::Scatter;
         id = step[id].inputs[0])
      inlined.erase(id);
  }
  return inlined;
}

std::set<NodeId> results_to_read_back(const graph::Graph& step) {
  std::set<NodeId> found;
  for (const Node& node : step.nodes) {
    if (node.kind() != NodeKind::View || is_plain_view(node)) continue;
    const NodeId read = node.inputs[0];
    const auto is_stored = [&](const graph::Result& result) { return result.node == read && result.aliases.empty(); };
    const bool is_computed = step[read].kind() == NodeKind::Elementwise || writes_a_box(step, step[read]);
    if (is_computed && std::ranges::any_of(step.results, is_stored)) found.insert(read);
  }
  return found;
}

}  // namespace weft::codegen

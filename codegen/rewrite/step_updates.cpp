#include "codegen/rewrite/step_updates.hpp"

#include <algorithm>
#include <span>
#include <vector>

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

/// Whether a box covers a part of each row with values that vary along it. Their loads would not be whole vectors.
bool is_a_patch(const SizedGraph& sized, const Node& box) {
  const graph::Dims& domain = domain_of(sized.graph, box);
  const int along = box.reads().empty() ? absent : box.reads().back().axis;
  if (along == absent || domain[along] == graph::Dim{1} || domain[along] == box.shape.back()) return false;
  return !sized.graph[sized.without_broadcasts(box.inputs[1])].shape.empty();
}

/// Whether all other readers of a scatter's base lead only to its values and indices, which can be stored before it.
bool is_last_use_of_base(const SizedGraph& sized, NodeId scatter) {
  const graph::Graph& graph = sized.graph;
  const NodeId base = graph[scatter].inputs[0];
  std::set<NodeId> needs_base = {base};
  const auto is_needing = [&](NodeId id) { return needs_base.contains(id); };
  for (NodeId id = base + 1; id < graph.size(); ++id) {
    if (id == scatter || std::ranges::none_of(graph[id].inputs, is_needing)) continue;
    if (id > scatter) return false;
    needs_base.insert(id);
  }
  return std::ranges::none_of(graph.results, is_needing, &graph::Result::node) &&
         std::ranges::none_of(std::span(graph[scatter].inputs).subspan(1),
                              [&](NodeId operand) { return sized.without_broadcasts(operand) == base; });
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

std::set<NodeId> slices_to_inline(const graph::LoopStep& step, const SizedGraph& sized) {
  const graph::Graph& graph = sized.graph;
  const std::span states = std::span(step.inputs).first(static_cast<std::size_t>(step.state_count));
  std::vector<bool> reads_a_state;
  std::set<NodeId> inlined;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    reads_a_state.push_back(node.kind() == NodeKind::Load
                                ? std::ranges::count(states, node.slot()) > 0
                                : std::ranges::any_of(node.inputs, [&](NodeId input) { return reads_a_state[input]; }));
    if (!writes_a_box(graph, node)) continue;
    // Inlined, a small box's values are computed at every position.
    const bool is_small = 16 * sized.size_of(domain_of(graph, node)) < sized.size_of(node.shape);
    const bool follows_an_update =
        graph[node.inputs[0]].kind() == NodeKind::Scatter && !inlined.contains(node.inputs[0]);
    if (!is_small || !(follows_an_update || reads_a_state[node.inputs[1]] || is_a_patch(sized, node)))
      inlined.insert(id);
  }
  for (const graph::Result& result : graph.results) {
    for (NodeId id = result.node; !result.aliases.empty() && graph[id].kind() == NodeKind::Scatter;
         id = graph[id].inputs[0])
      inlined.erase(id);
  }
  return inlined;
}

std::set<NodeId> scatters_to_chain(const SizedGraph& sized, const std::set<NodeId>& inlined) {
  const auto has_an_array = [&](NodeId id) {
    return sized.graph[id].kind() == NodeKind::Scatter && !inlined.contains(id);
  };
  std::set<NodeId> chained;
  for (NodeId id = 0; id < sized.graph.size(); ++id) {
    if (has_an_array(id) && has_an_array(sized.graph[id].inputs[0]) && is_last_use_of_base(sized, id))
      chained.insert(id);
  }
  return chained;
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

#include "codegen/rewrite/register_loops.hpp"

#include <algorithm>
#include <set>

namespace weft::codegen {
namespace {

using graph::LoopRole;
using graph::Node;
using graph::NodeId;
using graph::NodeKind;

/// More would take long to compile as one function.
constexpr std::size_t most_nodes = 1500;
constexpr std::size_t most_pieces = 6;

bool keeps_positions(const graph::Graph& graph, const Node& node) {
  if (node.kind() != NodeKind::View) return node.kind() == NodeKind::Elementwise;
  for (int axis = 0; const graph::AxisRead& read : node.reads()) {
    if (!read.is_whole() || read.axis != axis++) return false;
  }
  return node.reads().empty() || node.shape == graph[node.inputs[0]].shape;
}

bool can_be_inlined(const Node& node) {
  const NodeKind kind = node.kind();
  return kind == NodeKind::Elementwise || kind == NodeKind::View || kind == NodeKind::Reshape ||
         kind == NodeKind::Gather || (kind == NodeKind::Concat && node.inputs.size() <= most_pieces);
}

}  // namespace

bool fits_registers(const graph::Graph& graph, const graph::LoopParts& loop) {
  if (loop.inside.size() > most_nodes) return false;
  std::set<NodeId> reads_a_state(loop.states.begin(), loop.states.end());
  for (const NodeId id : loop.inside) {
    const Node& node = graph[id];
    if (node.kind() == NodeKind::Loop) {
      if (id != loop.steps && (node.inputs.empty() || node.inputs[0] != loop.steps)) return false;
    } else if (std::ranges::any_of(node.inputs, [&](NodeId input) { return reads_a_state.contains(input); })) {
      if (!keeps_positions(graph, node)) return false;
      reads_a_state.insert(id);
    } else if (!can_be_inlined(node)) {
      return false;
    }
  }
  graph::Dims common;
  const auto has_common_shape = [&](NodeId id) {
    if (common.empty()) common = graph[id].shape;
    return graph[id].shape.empty() || graph[id].shape == common;
  };
  return std::ranges::all_of(loop.states, has_common_shape) &&
         std::ranges::all_of(loop.results, [&](NodeId result) { return has_common_shape(graph[result].inputs[1]); });
}

}  // namespace weft::codegen

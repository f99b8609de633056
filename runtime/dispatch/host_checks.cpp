#include "runtime/dispatch/host_checks.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/calls/calls.hpp"

namespace weft::runtime {
namespace {

/// The extent of the axis along which a node's elements are positions, if they are.
std::optional<std::int64_t> bound_of(const graph::Graph& graph, graph::NodeId id) {
  while (graph[id].kind() == graph::NodeKind::View || graph[id].kind() == graph::NodeKind::Reshape)
    id = graph[id].inputs[0];
  const graph::Node& node = graph[id];
  if (node.kind() == graph::NodeKind::Reduce && finds_position(node.as<kind::Reduce>().reducer) &&
      node.inputs.size() == 1)
    return graph[node.inputs[0]].shape[node.axis()].value;
  if (node.is(calls::argsort) || node.is(calls::argsort_descending) || node.is(calls::arg_largest) ||
      node.is(calls::arg_smallest) || node.is(calls::shuffle))
    return graph[node.inputs[0]].shape.back().value;
  return std::nullopt;
}

}  // namespace

HostChecks::HostChecks(const graph::Graph& exact) {
  for (const graph::Node& node : exact.nodes) {
    if (!node.is(calls::check_index)) continue;
    const graph::Node& indices = exact[node.inputs[0]];
    const graph::Node& extent = exact[node.inputs[1]];
    const graph::Node& axis = exact[node.inputs[2]];
    const std::optional<std::int64_t> bound = bound_of(exact, node.inputs[0]);
    if ((!bound && indices.kind() != graph::NodeKind::Load) || extent.kind() != graph::NodeKind::Scalar ||
        axis.kind() != graph::NodeKind::Scalar)
      return;
    checks_.push_back({bound ? graph::absent : indices.slot(), bound.value_or(0), extent.slot(), axis.slot()});
  }
  is_complete_ = true;
}

bool HostChecks::clears(FlatCall& call) const {
  const auto value_of = [&](graph::Slot slot) { return static_cast<std::int64_t>(call.arguments()[slot]); };
  const auto is_cleared = [&](const Check& check) {
    if (check.indices == graph::absent) return check.bound <= value_of(check.extent);
    for (const auto& [node, slot] : call.operands()) {
      if (std::cmp_not_equal(slot, check.indices) || !record_of(*node).is_literal || !node->layout->is_contiguous)
        continue;
      calls::check_indices({node->dtype, data_of(*node), node->layout->size}, value_of(check.extent),
                           value_of(check.axis));
      return true;
    }
    return false;
  };
  return is_complete_ && std::ranges::all_of(checks_, is_cleared);
}

}  // namespace weft::runtime

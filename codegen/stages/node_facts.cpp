#include "codegen/stages/node_facts.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace weft::codegen {
namespace {

/// The cost of testing on which side of a padded edge a vector lies.
constexpr double cost_of_an_edge_test = 6;
/// That of a gather along the last axis, which loads each lane by itself.
constexpr double cost_of_single_picks = 24;

bool has_edge(const graph::AxisRead& read) { return read.edge != graph::Edge::None; }

std::uint64_t varying_axes_of(const graph::Node& node, const std::vector<NodeFacts>& all) {
  if (node.kind() == graph::NodeKind::Load) {
    std::uint64_t axes = 0;
    for (std::size_t axis = 0; const graph::Stride& stride : node.strides())
      axes |= std::uint64_t{stride.is_dense || stride.dim != graph::Dim{0}} << axis++;
    return axes;
  }
  if (node.kind() != graph::NodeKind::Elementwise && node.kind() != graph::NodeKind::View)
    return node.shape.empty() ? 0 : UINT64_MAX;
  std::uint64_t axes = 0;
  for (const graph::NodeId input : node.inputs) axes |= all[input].varying_axes;
  if (node.kind() == graph::NodeKind::Elementwise) return axes;
  std::uint64_t walked = 0;
  for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
    for (const int own : {node.reads()[axis].axis, node.reads()[axis].window})
      walked |= own != graph::absent ? (axes >> axis & 1) << own : 0;
  }
  return walked;
}

/// Whether its readers load its elements, and can never compute them in place.
bool is_read_from_memory(graph::NodeKind kind) {
  using enum graph::NodeKind;
  switch (kind) {
    case Load:
    case Reduce:
    case Scatter:
    case Scan:
    case Loop:
    case Call: return true;
    case Scalar:
    case Constant:
    case Iota:
    case Elementwise:
    case View:
    case Reshape:
    case Gather:
    case Concat: break;
  }
  return false;
}

/// Finds inlined costs. A formula computes a shared input once, though again for each view of it.
class CostCounter {
 public:
  double add(const graph::Node& node, double own_cost, bool is_source) {
    const auto id = static_cast<graph::NodeId>(costs_.size());
    std::vector<graph::NodeId> parts;
    for (const graph::NodeId input : is_source ? std::span<const graph::NodeId>() : node.inputs) {
      const std::vector<graph::NodeId> before = std::exchange(parts, {});
      std::ranges::set_union(before, parts_[input], std::back_inserter(parts));
    }
    double total = own_cost;
    for (const graph::NodeId part : parts) total = std::min(total + costs_[part], highest_cost);
    const bool is_one_part = node.kind() != graph::NodeKind::Elementwise || parts.size() >= most_parts;
    if (is_one_part) parts = {};
    parts.push_back(id);
    parts_.push_back(std::move(parts));
    costs_.push_back(is_one_part ? total : own_cost);
    return total;
  }

 private:
  static constexpr double highest_cost = 1000;  ///< Views of views can make the sum grow exponentially.
  static constexpr std::size_t most_parts = 128;

  std::vector<std::vector<graph::NodeId>> parts_;  ///< By node: those whose costs add up to its own, in order.
  std::vector<double> costs_;                      ///< By node, as a part.
};

}  // namespace

std::vector<NodeFacts> find_node_facts(const SizedGraph& sized, const std::set<graph::NodeId>& inlined_scatters) {
  using graph::NodeKind;
  const graph::Graph& graph = sized.graph;
  CostCounter counter;
  std::vector<NodeFacts> all;
  int source_count = 0;
  for (const graph::Node& node : graph.nodes) {
    NodeFacts facts;
    const bool is_choice = inlined_scatters.contains(static_cast<graph::NodeId>(all.size()));
    const bool is_source = is_read_from_memory(node.kind()) && !is_choice;
    facts.is_in_a_step = node.is(graph::LoopRole::State) || node.is(graph::LoopRole::Input);
    facts.varying_axes = varying_axes_of(node, all);
    facts.reads_a_target = sized.is_overwritten(node);
    facts.is_score = node.kind() == NodeKind::Constant && node.as<kind::Constant>().is_score != 0;
    if (node.kind() == NodeKind::Elementwise) facts.own_cost = math::cost_of(signature_of(graph, node));
    if (is_source || node.kind() == NodeKind::Iota || node.kind() == NodeKind::Gather) facts.own_cost = 1;
    if (node.kind() == NodeKind::Gather && !node.reads().empty() && node.reads().back().is_indexed)
      facts.own_cost = cost_of_single_picks;
    if (is_choice || node.kind() == NodeKind::Concat || std::ranges::any_of(node.reads(), has_edge))
      facts.own_cost = cost_of_an_edge_test;
    facts.inlined_cost = counter.add(node, facts.own_cost, is_source);
    for (const graph::NodeId id : node.inputs) {
      NodeFacts& input = all[id];
      ++input.readers;
      facts.reads_a_target = facts.reads_a_target || input.reads_a_target;
      facts.is_score = facts.is_score || (input.is_score && !is_source);
      facts.is_in_a_step = facts.is_in_a_step || (input.is_in_a_step && !is_source);
      facts.level = std::max(facts.level, input.level + (node.kind() == NodeKind::Reduce ? 1 : 0));
      facts.sources |= input.sources;
      facts.loads = std::min(facts.loads + input.loads, 16);
    }
    if (is_source) facts.loads = 1;
    if (is_source) facts.sources = std::uint64_t{1} << (source_count++ % 64);
    all.push_back(facts);
  }
  for (const graph::Result& result : graph.results) ++all[result.node].readers;
  return all;
}

}  // namespace weft::codegen

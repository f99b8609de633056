#include "codegen/stages/find_stages.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "codegen/stages/stage_finder.hpp"

namespace weft::codegen {
namespace {

using graph::ReducePart;

/// An input from memory weighs more than an op, as it takes a register.
constexpr double weight_of_a_load = 12;

}  // namespace

StageFinder::StageFinder(const SizedGraph& sized, const StageOverrides& overrides, Chooser& chooser)
    : sized_(sized),
      graph_(sized.graph),
      overrides_(overrides),
      chooser_(chooser),
      facts_(find_node_facts(sized, overrides.inlined_scatters)),
      uses_(graph_.nodes.size()) {
  find_largest_arrays();
  for (const NodeId id : overrides.stored_whole) uses_[id].is_stored_whole = true;
}

// Sites pass from readers down to inputs, and values then come back up.
Staging StageFinder::run() && {
  std::vector<std::tuple<int, int, int>> copied_results;
  for (int number = 0; number < std::ssize(graph_.results); ++number) {
    const NodeId node = graph_.results[number].node;
    if (can_fill_target(number)) {
      uses_[node].result = number;
    } else {
      const int stage = stage_for_result(node);
      copied_results.emplace_back(number, stage, add_site(node, {stage, own_position(stage)}));
    }
  }
  for (NodeId id = graph_.size(); id-- > 0;) pass_sites_down(id);
  for (NodeId id = 0; id < graph_.size(); ++id) compute_values(id);
  for (const auto& [number, stage, site] : copied_results) add_result(number, stage, site);
  std::ranges::stable_sort(drafts_, {}, &Draft::order);
  for (Draft& draft : drafts_) order_subscripts(staging_.stages.emplace_back(std::move(draft.stage)));
  staging_.is_a_step = overrides_.is_a_step;
  return std::move(staging_);
}

int StageFinder::new_stage(NodeId id, Order order) {
  Draft& draft = drafts_.emplace_back(Draft{{}, order, id, 1});
  for (const Index& extent : sized_.extents_of(graph_[id].shape)) {
    draft.stage.axes.push_back(make_loop(staging_.new_variable(), extent));
  }
  draft.stage.sources = facts_[id].sources;
  const int earlier = uses_[id].stages++;
  draft.stage.name = earlier == 0 ? fmt::format("%{}", id) : fmt::format("%{}/{}", id, earlier);
  return static_cast<int>(drafts_.size()) - 1;
}

Position StageFinder::own_position(int stage) const {
  Position position;
  for (const Loop& axis : drafts_[stage].stage.axes)
    position.push_back(axis.extent == 1 ? 0 : Index::variable(axis.variable));
  return position;
}

int StageFinder::add_site(NodeId id, Site site) {
  std::vector<Site>& sites = uses_[id].sites;
  const auto found = std::ranges::find_if(
      sites, [&](const Site& other) { return other.stage == site.stage && other.position == site.position; });
  if (found != sites.end()) return static_cast<int>(found - sites.begin());
  if (graph_[id].kind() == NodeKind::Load) drafts_[site.stage].weight += weight_of_a_load;
  sites.push_back(std::move(site));
  return static_cast<int>(sites.size()) - 1;
}

void StageFinder::read_input(Site& site, NodeId input, Position position, bool is_recomputed) {
  site.input_sites.push_back(add_site(input, {site.stage, std::move(position), is_recomputed}));
}

Position StageFinder::position_in_input(const Node& node, const Site& site, std::size_t input) const {
  if (graph_[node.inputs[input]].shape.empty()) return {};
  switch (node.kind()) {
    case NodeKind::View:
    case NodeKind::Reshape: return input_position(sized_, node, site.position, {});
    case NodeKind::Gather:
      if (input > 0) return varying_part(facts_[node.inputs[input]], site.position);
      return input_position(sized_, node, site.position,
                            gathered_positions(sized_, facts_, node, site.position, drafts_[site.stage].step));
    case NodeKind::Concat: return piece_position(sized_, node, input, site.position);
    case NodeKind::Scatter: return input == 0 ? site.position : position_in_box(sized_, node, site.position);
    case NodeKind::Reduce:
      if (input == 2 && node.inputs.size() == 3) return site.position;  // A mask.
      break;
    case NodeKind::Elementwise:
    case NodeKind::Scan: return site.position;
    case NodeKind::Load:
    case NodeKind::Scalar:
    case NodeKind::Constant:
    case NodeKind::Iota:
    case NodeKind::Loop:
    case NodeKind::Call: runtime::fail("a node reads no input at one position");
  }
  const Reduced& reduced = *drafts_[site.stage].stage.reduced;
  Position position = site.position;
  if (node.as<kind::Reduce>().part != ReducePart::Blocks) position.insert(position.begin() + node.axis(), Index());
  position[node.axis()] = reduced.origin + Index::variable(reduced.loop.variable);
  if (input >= 2) position.push_back(Index::variable(reduced.inner->variable));
  return position;
}

void StageFinder::inline_at(NodeId id, Site& site) {
  const Node& node = graph_[id];
  const bool is_recomputed = site.is_recomputed || overrides_.recomputed.contains(id);
  drafts_[site.stage].weight += facts_[id].own_cost;
  for (std::size_t i = 0; i < node.inputs.size(); ++i)
    read_input(site, node.inputs[i], position_in_input(node, site, i), is_recomputed);
}

void StageFinder::pass_sites_down(NodeId id) {
  const Node& node = graph_[id];
  Uses& uses = uses_[id];
  if (node.kind() == NodeKind::Loop) return stage_loop_part(id);
  if (uses.sites.empty() && !uses.is_stored_whole && uses.result == absent) return;
  if (is_routine(id)) return stage_routine(id);
  if (node.kind() == NodeKind::Scatter && !overrides_.inlined_scatters.contains(id)) return stage_scatter(id);
  if (node.kind() == NodeKind::Concat && node.inputs.size() > 1 && !is_inlined_concat(id)) return stage_pieces(id);
  const int stage = choose_stage(id);
  if (stage == absent) {
    for (Site& site : uses.sites) inline_at(id, site);
    return;
  }
  drafts_[stage].stage.fills_target = uses.result != absent;
  drafts_[stage].stage.is_stored_whole |=
      uses.is_stored_whole || (uses.result != absent && node.kind() == NodeKind::Scan);
  inline_at(id, uses.homes.emplace_back(Site{stage, own_position(stage)}));
}

Staging find_stages(const SizedGraph& sized, const StageOverrides& overrides, Chooser& chooser) {
  return StageFinder(sized, overrides, chooser).run();
}

}  // namespace weft::codegen

// The nodes whose arrays exist whole, since several stages or a routine fill them: a scatter, a concat that is not
// inlined, and a routine.

#include <algorithm>

#include "codegen/rewrite/lift_concats.hpp"
#include "codegen/stages/stage_finder.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::codegen {

bool StageFinder::is_routine(NodeId id) const {
  const Node& node = graph_[id];
  return node.kind() == NodeKind::Call ||
         (node.kind() == NodeKind::Concat && node.inputs.size() > most_compiled_pieces &&
          !overrides_.joint_pieces.contains(id));
}

// One of the stages that fill `id`, with loops over the shape of `domain`.
StageFinder::Site& StageFinder::add_whole_stage(NodeId id, NodeId domain) {
  const int stage = new_stage(domain, order_of(id));
  drafts_[stage].stage.is_stored_whole = true;
  return uses_[id].homes.emplace_back(Site{stage, own_position(stage)});
}

bool StageFinder::is_updated_in_place(NodeId id) const {
  if (uses_[id].result == absent) return false;
  const graph::Result& result = graph_.results[uses_[id].result];
  const Node& base = graph_[graph_[id].inputs[0]];
  return base.kind() == NodeKind::Load && base.as<kind::Load>().memory.part == result.memory.part &&
         overlap_with(result, base.slot()) == graph::Overlap::Same;
}

void StageFinder::stage_scatter(NodeId id) {
  const Node& node = graph_[id];
  const bool is_chained = overrides_.chained_scatters.contains(id);
  const bool is_base_read = is_chained && facts_[node.inputs[0]].readers > 1;
  if (is_chained) {
    Uses& base = uses_[node.inputs[0]];
    base.result = uses_[id].result;
    base.is_stored_whole = true;
    base.is_early = is_base_read || uses_[id].is_early || overrides_.stored.contains(id);
  } else if (!is_updated_in_place(id)) {
    Site& copy = add_whole_stage(id, id);
    read_input(copy, node.inputs[0], copy.position);
  }
  Site& update = add_whole_stage(id, node.inputs[1]);
  read_input(update, node.inputs[1], update.position);
  for (const NodeId indices : indices_of(node))
    read_input(update, indices, varying_part(facts_[indices], update.position));
  // Values or indices that read the target are stored first. That costs far less than a copy of the target.
  for (const NodeId operand : std::span(node.inputs).subspan(1)) {
    const NodeId input = sized_.without_broadcasts(operand);
    uses_[input].is_stored_whole |= (uses_[id].result != absent && facts_[input].reads_a_target) ||
                                    (is_base_read && input > node.inputs[0] && !graph_[input].inputs.empty());
  }
  // Along an axis that walks the base, no two positions update one element.
  for (int axis = 0; Loop & loop : drafts_[update.stage].stage.axes)
    loop.is_ordered = std::ranges::count(node.reads(), axis++, &graph::AxisRead::axis) == 0;
}

void StageFinder::fill_by_scatter(NodeId id) {
  const Node& node = graph_[id];
  const Site& copy = uses_[id].homes.front();
  const Site& update = uses_[id].homes.back();
  if (&copy != &update)
    add_output(id, copy.stage, copy.position, {{}, uses_[node.inputs[0]].sites[copy.input_sites[0]].value});
  const std::vector<Index> gathered = add_subscripts(node, update, std::span(update.input_sites).subspan(1));
  add_output(id, update.stage, input_position(sized_, node, update.position, gathered),
             {.access = {},
              .value = uses_[node.inputs[1]].sites[update.input_sites[0]].value,
              .update = node.as<kind::Scatter>().update});
}

void StageFinder::stage_pieces(NodeId id) {
  for (const NodeId piece : graph_[id].inputs) {
    std::vector<Site>& homes = uses_[id].homes;
    const bool is_joint = overrides_.joint_pieces.contains(id);
    Site& site = is_joint && !homes.empty() ? homes.emplace_back(Site{homes[0].stage, homes[0].position})
                                            : add_whole_stage(id, piece);
    drafts_[site.stage].has_joint_pieces = is_joint;
    read_input(site, piece, site.position);
  }
}

void StageFinder::fill_by_pieces(NodeId id) {
  const Node& node = graph_[id];
  const std::vector<Index> starts = piece_starts(sized_, node);
  for (std::size_t piece = 0; piece < node.inputs.size(); ++piece) {
    const Site& site = uses_[id].homes[piece];
    Position position = site.position;
    position[node.axis()] += starts[piece];
    add_output(id, site.stage, std::move(position), {{}, uses_[node.inputs[piece]].sites[site.input_sites[0]].value});
  }
}

// The results of one Call share the stage of the first, which comes before the readers of any.
graph::NodeId StageFinder::first_result_of_call(NodeId id) const {
  const Node& node = graph_[id];
  const auto* const call = std::get_if<kind::Call>(&node.attributes);
  if (call == nullptr || call->callee.is_builtin()) return id;
  for (NodeId other = std::ranges::max(node.inputs) + 1;; ++other) {
    const auto* const same = std::get_if<kind::Call>(&graph_[other].attributes);
    if (same != nullptr && same->callee == call->callee && same->axis == call->axis &&
        same->complex_inputs == call->complex_inputs && graph_[other].inputs == node.inputs)
      return same->result == call->result ? id : other;
  }
}

void StageFinder::store_whole(NodeId input, bool takes_scalar) {
  const Node& read = graph_[input];
  const bool is_ready =
      (read.kind() == NodeKind::Scalar && takes_scalar) ||
      (read.kind() == NodeKind::Load && sized_.is_row_major(read.as<kind::Load>().memory, read.shape));
  uses_[input].is_stored_whole |= !is_ready;
}

void StageFinder::stage_routine(NodeId id) {
  const Node& node = graph_[id];
  const NodeId first = first_result_of_call(id);
  if (uses_[first].homes.empty())
    drafts_[add_whole_stage(first, first).stage].stage.axes.resize(static_cast<std::size_t>(node.axis()));
  uses_[id].homes = {uses_[first].homes[0]};
  // A scalar lies in the host's memory, where another library's body for a GPU could not read it.
  const bool takes_scalars = node.kind() != NodeKind::Call || node.as<kind::Call>().callee.is_builtin();
  for (const NodeId input : node.inputs) store_whole(input, takes_scalars);
}

void StageFinder::fill_by_routine(NodeId id) {
  const Node& node = graph_[id];
  const auto* const call = std::get_if<kind::Call>(&node.attributes);
  const int number = uses_[id].homes[0].stage;
  Stage& stage = drafts_[number].stage;
  const auto add_argument = [&](NodeId of, int input) {
    std::vector<Index> row = sized_.extents_of(graph_[of].shape);
    if (!row.empty()) row.erase(row.begin(), row.begin() + node.axis());
    const graph::CallRole role =
        call != nullptr ? role_in_call(graph_, node, input) : graph::CallRole{input == absent ? 0 : absent};
    stage.call->arguments.push_back({graph_[of].dtype, uses_[of].array, graph_[of].slot(), product_of(row), row, role});
  };
  if (!stage.call) {
    stage.call =
        call != nullptr ? RoutineCall{call->callee, call->cost} : RoutineCall{{&calls::concat}, calls::concat.cost};
    for (int i = 0; const NodeId input : node.inputs) {
      add_argument(input, i++);
      if (uses_[input].array != absent) stage.body.load(graph_[input].dtype, {uses_[input].array});
    }
  }
  add_output(id, number, {}, {{}, stage.body.constant(node.dtype, 0)});
  add_argument(id, absent);
}

}  // namespace weft::codegen

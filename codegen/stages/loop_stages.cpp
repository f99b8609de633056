// The parts of loops. One whose states fit registers is a stage, into which all that its steps compute is inlined. An
// outlined one stands alone, like a routine.

#include <algorithm>
#include <ranges>

#include "codegen/stages/stage_finder.hpp"

namespace weft::codegen {
namespace {

using graph::LoopRole;

/// With fewer elements in a step, the lanes are mostly idle.
constexpr double fewest_for_vectors = 4;
/// An input that costs more than this is then computed before, with its lanes along the steps.
constexpr double costliest_scalar_input = 12;

}  // namespace

// A loop runs before its readers, so nothing that may throw must come after it.
bool StageFinder::can_loop_fill_target(const graph::Result& target) const {
  const Node& node = graph_[target.node];
  const auto throws_later = [&](NodeId other) {
    return may_throw(graph_[other]) && order_of(other) >= order_of(node.inputs[0]);
  };
  if (facts_[target.node].readers > 1 || std::ranges::any_of(std::views::iota(0, graph_.size()), throws_later))
    return false;
  if (node.is(LoopRole::Output)) return target.aliases.empty() && sized_.is_row_major(target.memory, node.shape);
  return node.is(LoopRole::Stack);
}

// The results of rank 0 get a stage apart from the others, and each stage has all the states that it can hold.
int StageFinder::stage_for_loop(NodeId result) {
  const NodeId body = graph_[result].inputs[0];
  const bool has_axes = !graph_[graph_[result].inputs[1]].shape.empty();
  std::vector<NodeId> results;
  for (NodeId id = body; id < graph_.size(); ++id) {
    const Node& node = graph_[id];
    if (node.inputs.empty() || node.inputs[0] != body || graph_[node.inputs[1]].shape.empty() == has_axes) continue;
    if (!uses_[id].homes.empty()) return uses_[id].homes[0].stage;
    results.push_back(id);
  }
  const NodeId widest = std::ranges::max(results, {}, [this](NodeId id) { return graph_[id].shape.size(); });
  const int number = new_stage(widest, order_of(body));
  Draft& draft = drafts_[number];
  Stage& stage = draft.stage;
  const auto& loop = graph_[body].as<kind::Loop>();
  stage.recurrence = Recurrence{{}, loop.has_condition};
  stage.sources = facts_[body].sources;
  draft.steps = sized_.index_of(graph_[graph_[body].inputs[0]].shape[0]);
  if (graph_[widest].is(LoopRole::Stack)) {
    draft.step_axis = graph_[widest].axis();
    stage.axes[draft.step_axis].is_ordered = true;
    draft.step = Index::variable(stage.axes[draft.step_axis].variable);
  } else {
    const Index usual = loop.has_condition ? min(draft.steps, usual_steps_of_a_while) : draft.steps;
    stage.reduced = {make_loop(staging_.new_variable(), draft.steps), usual, draft.steps.upper_bound(), 0,
                     graph::ReducePart::Running};
    stage.reduced->loop.expected_length = usual.estimate();
    draft.step = Index::variable(stage.reduced->loop.variable);
  }
  // Only arrays with the stage's own axes can be cut to a tile.
  stage.is_stored_whole = std::ranges::any_of(results, [&](NodeId id) {
    return graph_[id].shape.size() != stage.axes.size() || graph_[id].axis() != graph_[widest].axis();
  });

  Site& home = uses_[body].homes.emplace_back(Site{number, position_within_step(number)});
  for (int k = 0; k < loop.number; ++k) {
    const NodeId state = graph_[body].inputs[kind::Loop::state_input(k)];
    if (!has_axes && !graph_[state].shape.empty()) continue;
    draft.states.push_back(state);
    for (const NodeId part : {state, graph_[body].inputs[kind::Loop::next_input(k)]})
      read_input(home, part, graph_[state].shape.empty() ? Position() : home.position);
  }
  return number;
}

Position StageFinder::position_within_step(int stage) const {
  Position position = own_position(stage);
  if (const int axis = drafts_[stage].step_axis; axis != absent) position.erase(position.begin() + axis);
  return position;
}

// For an Input or a Stack.
Position StageFinder::with_step(const Node& node, Position position, int stage) const {
  const Draft& draft = drafts_[stage];
  position.insert(position.begin() + node.axis(),
                  node.as<kind::Loop>().is_flipped ? draft.steps - 1 - draft.step : draft.step);
  return position;
}

void StageFinder::stage_loop_part(NodeId id) {
  const Node& node = graph_[id];
  Uses& uses = uses_[id];
  switch (node.as<kind::Loop>().role) {
    case LoopRole::Steps:
    case LoopRole::Body:
    case LoopRole::Outlined: return;
    case LoopRole::Output: return stage_outlined(id);
    case LoopRole::State:
      for (Site& site : uses.sites) read_input(site, node.inputs[1], site.position);
      return;
    case LoopRole::Input:
      uses_[node.inputs[1]].is_stored_whole |=
          size_of_node(id) < fewest_for_vectors && facts_[node.inputs[1]].inlined_cost > costliest_scalar_input;
      for (Site& site : uses.sites) read_input(site, node.inputs[1], with_step(node, site.position, site.stage));
      return;
    case LoopRole::Last:
    case LoopRole::Stack: break;
  }
  const int stage = stage_for_loop(id);
  drafts_[stage].stage.is_stored_whole |= uses.is_stored_whole || uses.result != absent;
  Site& home = uses.homes.emplace_back(Site{stage, position_within_step(stage)});
  read_input(home, node.inputs[1], home.position);
}

void StageFinder::stage_outlined(NodeId id) {
  const NodeId loop = graph_[id].inputs[0];
  if (uses_[loop].homes.empty()) {
    drafts_[add_whole_stage(loop, loop).stage].stage.axes.clear();
    const graph::LoopStep& step = overrides_.steps[graph_[loop].as<kind::Loop>().number];
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      if (step.inputs[i] >= step.counters) store_whole(graph_[loop].inputs[i], false);
    }
  }
  uses_[id].homes = uses_[loop].homes;
}

void StageFinder::fill_loop_part(NodeId id) {
  const Node& node = graph_[id];
  Uses& uses = uses_[id];
  const auto read_at = [&](const Site& site) { return uses_[node.inputs[1]].sites[site.input_sites[0]].value; };
  switch (node.as<kind::Loop>().role) {
    case LoopRole::Steps: return;
    case LoopRole::Outlined:
    case LoopRole::Output: return fill_by_outlined(id);
    case LoopRole::State:
      for (Site& site : uses.sites) {
        Draft& draft = drafts_[site.stage];
        const auto number = static_cast<std::size_t>(std::ranges::find(draft.states, id) - draft.states.begin());
        site.value = draft.stage.body.state(node.dtype, number);
      }
      return;
    case LoopRole::Input:
      for (Site& site : uses.sites) site.value = read_at(site);
      return;
    case LoopRole::Body:
      for (const Site& home : uses.homes) {
        Draft& draft = drafts_[home.stage];
        for (auto site = home.input_sites.begin(); const NodeId state : draft.states) {
          const NodeId next = next_of(node, state);
          draft.stage.recurrence->states.push_back(
              {uses_[graph_[state].inputs[1]].sites[uses_[state].sites[site[0]].input_sites[0]].value,
               uses_[next].sites[site[1]].value});
          site += 2;
        }
      }
      return;
    case LoopRole::Last:
    case LoopRole::Stack: break;
  }
  const Site& home = uses.homes[0];
  const bool is_last = node.is(LoopRole::Last);
  add_output(id, home.stage, is_last ? home.position : with_step(node, home.position, home.stage),
             {.access = {}, .value = read_at(home), .is_last = is_last});
  staging_.arrays[uses.array].is_a_stack = !is_last;
  read_from_array(id);
}

void StageFinder::fill_by_outlined(NodeId id) {
  const Node& node = graph_[id];
  const int number = uses_[id].homes[0].stage;
  Stage& stage = drafts_[number].stage;
  const auto add_argument = [&](NodeId of, int result) {
    stage.call->arguments.push_back({graph_[of].dtype, uses_[of].array, absent, {}, {}, {result}});
  };
  if (node.is(LoopRole::Output)) {
    add_output(id, number, {}, {{}, stage.body.constant(node.dtype, 0)});
    add_argument(id, node.as<kind::Loop>().number);
    return read_from_array(id);
  }
  stage.call = RoutineCall{.callee = {}, .cost = 0, .loop = node.as<kind::Loop>().number};
  for (const NodeId input : node.inputs) {
    add_argument(input, absent);
    stage.body.load(graph_[input].dtype, {uses_[input].array});
  }
}

}  // namespace weft::codegen

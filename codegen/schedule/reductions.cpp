#include "codegen/schedule/reductions.hpp"

#include <algorithm>
#include <utility>

#include "codegen/ir/strides.hpp"
#include "codegen/rewrite/split_reductions.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen {
namespace {

using Values = FoldRule::Values;

constexpr std::int64_t costliest_tree = 256;
constexpr double widest_tree_pitch = 1024;

Values states_in(Body& body, const FoldRule& rule, std::size_t first) {
  Values values;
  for (const FoldRule::State& state : rule.states()) values.push_back(body.state(state.dtype, first++));
  return values;
}

/// Adds one reduction's running values to the fold, which will have `state_count` in all.
void add_states(Sweep& sweep, const FoldRule& rule, bool is_merged, std::size_t state_count) {
  Fold& fold = *sweep.fold;
  const std::size_t first = fold.states.size();
  const Values state = states_in(sweep.body, rule, first);
  const Values quick = rule.quick_step(sweep.body, state);
  const Values exact = rule.step(sweep.body, state);
  Values merged(state.size(), absent);
  if (is_merged) {
    const Values lower = states_in(fold.merge, rule, first);
    merged = rule.merge(fold.merge, lower, states_in(fold.merge, rule, state_count + first));
  }
  for (std::size_t i = 0; const auto& [dtype, initial] : rule.states()) {
    fold.states.push_back({dtype, initial, quick[i], exact[i], merged[i], !rule.is_sequential()});
    ++i;
  }
}

}  // namespace

void reduce_along_scan(Stage& stage) {
  const auto axis = std::ranges::find(stage.axes, true, &Loop::is_ordered);
  if (axis == stage.axes.end()) return;
  stage.reduced = {*axis, axis->extent, axis->extent.constant(), 0, graph::ReducePart::Running};
  stage.axes.erase(axis);
  Output& output = stage.outputs[0];
  output.value = stage.body.cast(output.value, graph::running_dtype(output.reducer, stage.body[output.value].dtype));
}

Store running_value(Body& body, const Output& output, ValueId value, const Staging& staging) {
  return {output.access, body.cast(value, staging.arrays[output.access.array].dtype)};
}

bool may_be_a_sequence(const Loop& loop) {
  return loop.lengths.empty() || std::ranges::min(loop.lengths) <= graph::longest_sequence;
}

Sweep fold_of(const Stage& stage, Steps steps, bool is_merged, const Staging& staging) {
  Sweep sweep{stage.axes, stage.body, {}, Fold{stage.reduced->loop}};
  Fold& fold = *sweep.fold;
  for (const Output& kept : stage.kept) fold.stores.push_back({kept.access, kept.value});
  const auto search_of = [&](const Output& extreme) {
    return steps == Steps::Quick ? search_beside(stage, extreme) : nullptr;
  };
  std::size_t state_count = 0;
  for (const Output& output : stage.outputs)
    state_count += search_of(output) == nullptr ? FoldRule(stage, output, steps).states().size() : 0;
  for (const Output& output : stage.outputs) {
    if (search_of(output) != nullptr) continue;
    const FoldRule rule(stage, output, steps);
    const std::size_t first = fold.states.size();
    add_states(sweep, rule, is_merged, state_count);
    if (stage.is_scan) {
      fold.stores.push_back(running_value(sweep.body, output, fold.states[first].exact_next, staging));
      continue;
    }
    const Values final = states_in(fold.finish, rule, first);
    sweep.stores.push_back({output.access, rule.finish(fold.finish, final)});
    for (const Output& extreme : stage.outputs) {
      if (search_of(extreme) == &output) sweep.stores.push_back({extreme.access, final[0]});
    }
    const ValueId doubt = rule.needs_exact(fold.finish, final, is_merged);
    if (doubt == absent) continue;
    fold.needs_exact = fold.needs_exact == absent ? doubt : fold.finish.apply(Op::BitwiseOr, fold.needs_exact, doubt);
  }
  return sweep;
}

Sweep reduce_in_registers(const Stage& stage, const LaneChoice& choice, const Staging& staging) {
  const bool is_along = choice.way == LaneChoice::Way::AlongReduction;
  Sweep sweep = fold_of(stage, Steps::Quick, is_along, staging);
  Fold& fold = *sweep.fold;
  if (is_along) fold.vectors = std::min(choice.unroll, 4);
  for (const Output& output : stage.outputs) {
    const FoldRule rule(stage, output);
    if (rule.is_sequential()) continue;
    fold.vectors = rule.logical_lanes() / choice.lanes;
    if (may_be_a_sequence(fold.loop)) fold.exact_up_to = graph::longest_sequence;
  }
  sweep.lanes = choice.lanes;
  sweep.unroll = is_along ? std::min(choice.unroll, std::max(fold.vectors, choice.period)) : choice.unroll;
  return sweep;
}

bool is_worth_a_tree(const Stage& stage, const LaneChoice& choice, const std::vector<Array>& arrays) {
  const std::int64_t length = stage.reduced->loop.extent.constant().value_or(0);
  const auto has_distant_rows = [&](const Access& access) {
    return stride_bytes(access, stage.reduced->loop.variable, arrays) > widest_tree_pitch;
  };
  return choice.way == LaneChoice::Way::AcrossInMemory && !stage.is_scan && stage.kept.empty() &&
         length > graph::longest_sequence &&
         length * (stage.body.cost() + std::ssize(stage.outputs)) <= costliest_tree &&
         std::ranges::none_of(stage.outputs,
                              [&](const Output& output) { return FoldRule(stage, output).is_sequential(); }) &&
         std::ranges::none_of(accesses_of(stage), has_distant_rows);
}

Sweep reduce_as_tree(const Stage& stage, const LaneChoice& choice) {
  Sweep sweep{stage.axes, {}, {}, {}, choice.lanes};
  const Loop& loop = stage.reduced->loop;
  for (const Output& output : stage.outputs) {
    const Op op = combining_op(output.reducer);
    const FoldRule rule(stage, output);
    const auto element = [&](std::int64_t k) {
      return sweep.body.append(stage.body, [&](Access& access) { substitute(access, loop.variable, k); })[output.value];
    };
    // Depth first, so that few values are live. A lane without elements would change nothing.
    const auto total_of = [&](const auto& self, int lane, int step) -> ValueId {
      if (lane >= loop.lengths[0]) return absent;
      if (step < rule.logical_lanes()) {
        const ValueId lower = self(self, lane, 2 * step);
        const ValueId upper = self(self, lane + step, 2 * step);
        return upper != absent ? sweep.body.apply(op, lower, upper) : lower;
      }
      ValueId total = element(lane);
      for (std::int64_t k = lane + step; k < loop.lengths[0]; k += step)
        total = sweep.body.apply(op, total, element(k));
      return total;
    };
    const ValueId total = total_of(total_of, 0, 1);
    const FoldRule::State& state = rule.states()[0];
    sweep.stores.push_back(
        {output.access, sweep.body.apply(op, sweep.body.constant(state.dtype, state.initial), total)});
  }
  return sweep;
}

}  // namespace weft::codegen

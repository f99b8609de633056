#include <algorithm>
#include <span>

#include "codegen/rewrite/split_reductions.hpp"
#include "codegen/schedule/fold_rule.hpp"
#include "codegen/schedule/reductions.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen {
namespace {

using Values = FoldRule::Values;

/// The bytes of a row that are reduced at a time. Its logical lanes then take 64 KB of scratch.
constexpr std::int64_t strip_bytes = 2048;

constexpr std::int64_t joint_rows = 4;

/// The running values of one reduction, as one scratch array for each state: a row for each logical lane.
class MemoryStates {
 public:
  MemoryStates(const FoldRule& rule, const Loop& columns, const Index& width, Staging& staging)
      : rule_(rule), column_(Index::variable(columns.variable)), width_(width) {
    for (const FoldRule::State& state : rule.states()) {
      arrays_.push_back(staging.add({Array::Home::Scratch, state.dtype, {rule.logical_lanes(), width}, {width, 1}}));
      staging.arrays.back().reason = "holds the running values of a reduction, in a row for each logical lane";
    }
  }

  [[nodiscard]] const FoldRule& rule() const { return rule_; }

  Values load(Body& body, const Index& lane) const {
    Values values;
    for (std::size_t i = 0; i < arrays_.size(); ++i) values.push_back(body.load(rule_.states()[i].dtype, at(i, lane)));
    return values;
  }

  void store(Sweep& sweep, const Index& lane, const Values& values) const {
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      const Value& value = sweep.body[values[i]];
      if (value.kind != Value::Kind::Load || value.access != at(i, lane))
        sweep.stores.push_back({at(i, lane), values[i]});
    }
  }

  /// Folds the upper half of the lanes onto the lower half, until one is left.
  Values join(Body& body, int lane = 0, int step = 1) const {
    if (step == rule_.logical_lanes()) return load(body, lane);
    const Values lower = join(body, lane, 2 * step);
    return rule_.merge(body, lower, join(body, lane + step, 2 * step));
  }

 private:
  [[nodiscard]] Access at(std::size_t state, const Index& lane) const {
    return {arrays_[state], lane * width_ + column_};
  }

  FoldRule rule_;
  Index column_, width_;
  std::vector<ArrayId> arrays_;
};

/// The logical lane of each element. A reduction so short that it is taken in order uses lane 0 alone.
Index lane_of(const Loop& loop, int lanes) {
  if (lanes == 1) return 0;
  const Index lane = Index::variable(loop.variable) % lanes;
  return may_be_a_sequence(loop) ? lane * min(loop.extent / (graph::longest_sequence + 1), 1) : lane;
}

/// Takes in the rows from `first` on, one at a time.
Sweep take_single_rows(const Stage& stage, const Index& first, std::span<const MemoryStates> all, const Loop& columns,
                       const LaneChoice& choice, const Staging& staging) {
  const Loop& rows = stage.reduced->loop;
  Stage rest = stage;
  substitute(rest, rows.variable, first + Index::variable(rows.variable));
  const Loop left = first == 0 ? rows : make_loop(rows.variable, rows.extent - first);
  Sweep sweep{{left, columns}, rest.body, {}, {}, choice.lanes, choice.unroll};
  for (const Output& kept : rest.kept) sweep.stores.push_back({kept.access, kept.value});
  for (std::size_t i = 0; i < all.size(); ++i) {
    const FoldRule rule(rest, rest.outputs[i]);
    const Index lane = lane_of(rows, rule.logical_lanes());
    const Values next = rule.step(sweep.body, all[i].load(sweep.body, lane));
    all[i].store(sweep, lane, next);
    if (rest.is_scan) sweep.stores.push_back(running_value(sweep.body, rest.outputs[i], next[0], staging));
  }
  return sweep;
}

/// How far apart the rows lie that share a logical lane, if several can be taken together. Otherwise 0.
int spacing_of_joint_rows(const Stage& stage) {
  constexpr int costliest_joint_body = 24;
  int spacing = 1;
  for (const Output& output : stage.outputs) {
    const FoldRule rule(stage, output);
    // Integers may be taken in any order.
    if (finds_position(output.reducer) || (rule.is_sequential() && is_float(stage.body[output.value].dtype))) return 0;
    spacing = std::max(spacing, rule.logical_lanes());
  }
  const bool is_worthwhile =
      stage.body.cost() <= costliest_joint_body && typical_length(stage.reduced->loop) >= 2 * joint_rows * spacing;
  return is_worthwhile && !stage.is_scan && stage.kept.empty() ? spacing : 0;
}

/// Takes in as many whole groups of rows as there are. Each running value is loaded and stored once for a few rows.
Sweep take_joint_rows(const Stage& stage, int spacing, std::span<const MemoryStates> all, const Loop& columns,
                      const LaneChoice& choice, Staging& staging) {
  const Loop& rows = stage.reduced->loop;
  const Loop groups = make_loop(staging.new_variable(), rows.extent / (joint_rows * spacing));
  const Loop lanes = make_loop(staging.new_variable(), spacing);
  Sweep sweep{{groups, lanes, columns}, {}, {}, {}, choice.lanes, std::min(choice.unroll, 2)};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Output& output = stage.outputs[i];
    const Index lane = all[i].rule().is_sequential() ? 0 : Index::variable(lanes.variable);
    ValueId total = all[i].load(sweep.body, lane)[0];
    for (std::int64_t taken = 0; taken < joint_rows; ++taken) {
      const Index row =
          (Index::variable(groups.variable) * joint_rows + taken) * spacing + Index::variable(lanes.variable);
      const auto in_row = [&](Access& access) { substitute(access, rows.variable, row); };
      total =
          sweep.body.apply(combining_op(output.reducer), total, sweep.body.append(stage.body, in_row)[output.value]);
    }
    all[i].store(sweep, lane, {total});
  }
  return sweep;
}

}  // namespace

Block reduce_in_memory(Stage stage, const LaneChoice& choice, Staging& staging) {
  Block block{stage.axes, {}};
  Loop columns = block.loops.back();
  block.loops.pop_back();
  std::int64_t width = strip_bytes / widest_element(stage, columns.variable);
  if (!columns.lengths.empty() && std::ranges::max(columns.lengths) <= width) {
    width = *round_up(std::ranges::max(columns.lengths), choice.lanes).constant();
  } else {
    const Variable strip = staging.new_variable();
    block.loops.push_back(pieces_of(strip, columns.extent, width));
    substitute(stage, columns.variable, Index::variable(strip) * width + Index::variable(columns.variable));
    columns = piece_of(columns, strip, width);
  }

  std::vector<MemoryStates> all;
  Sweep join{{columns}, {}, {}, {}, choice.lanes};
  for (const Output& output : stage.outputs) {
    const MemoryStates& states = all.emplace_back(FoldRule(stage, output), columns, width, staging);
    const Loop lanes = make_loop(staging.new_variable(), states.rule().logical_lanes());
    Sweep clear{{lanes, make_loop(columns.variable, round_up(columns.extent, choice.lanes))}, {}, {}, {}, choice.lanes};
    Values initial;
    for (const FoldRule::State& state : states.rule().states())
      initial.push_back(clear.body.constant(state.dtype, state.initial));
    states.store(clear, Index::variable(lanes.variable), initial);
    block.statements.emplace_back(std::move(clear));
    join.stores.push_back({output.access, states.rule().finish(join.body, states.join(join.body))});
  }
  Index rows_done;
  if (const int spacing = spacing_of_joint_rows(stage); spacing > 0) {
    const Sweep& joint =
        std::get<Sweep>(block.statements.emplace_back(take_joint_rows(stage, spacing, all, columns, choice, staging)));
    rows_done = joint.loops[0].extent * joint_rows * spacing;
  }
  if (rows_done != stage.reduced->loop.extent)
    block.statements.emplace_back(take_single_rows(stage, rows_done, all, columns, choice, staging));
  if (!stage.is_scan) block.statements.emplace_back(std::move(join));
  return block;
}

}  // namespace weft::codegen

#include "codegen/gpu/rows.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/ir/strides.hpp"
#include "codegen/rewrite/split_reductions.hpp"
#include "codegen/schedule/reductions.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen::gpu {
namespace {

/// A shorter row is better shared among fewer threads.
constexpr std::int64_t shortest_row = 128;
constexpr std::int64_t most_values_of_a_row = 64;
/// The registers that a thread needs beside those that hold the row, and the most that it may use.
constexpr int working_registers = 40, most_registers = 232;
/// A bound on the cost of the unrolled code of one thread.
constexpr std::int64_t costliest_row = 6000;
constexpr int fewest_threads = 128;

/// The loops of a member that cover the same in every tile.
std::vector<Loop> own_loops(const Stage& stage, const Member& member) {
  std::vector<Loop> loops;
  for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
    if (member.footprints[axis].axis == absent && stage.axes[axis].extent != 1) loops.push_back(stage.axes[axis]);
  }
  if (stage.reduced) loops.push_back(make_loop(stage.reduced->loop.variable, stage.reduced->longest));
  return loops;
}

/// The whole length of the axis that a stage reduces, over all its blocks. 0 if there is none, or it is not known.
std::int64_t reduced_length(const Stage& stage) {
  if (!stage.reduced || stage.reduced->part == graph::ReducePart::Totals || is_dot(stage)) return 0;
  const std::vector<std::int64_t>& lengths = stage.reduced->loop.lengths;
  if (lengths.empty()) return 0;
  std::int64_t blocks = 1;
  for (const Loop& axis : stage.axes) {
    if (stage.reduced->origin.depends_on(axis.variable)) blocks = axis.extent.constant().value_or(0);
  }
  return (blocks - 1) * lengths.front() + lengths.back();
}

bool has_layout(const Stage& stage, const Member& member, const RowLayout& layout) {
  const std::vector<Loop> loops = own_loops(stage, member);
  if (!stage.reduced) return loops.size() == 1 && loops[0].extent == layout.length;
  return reduced_length(stage) == layout.length && loops.size() == (layout.blocks() > 1 ? 2 : 1) &&
         stage.reduced->longest == std::min(layout.length, layout.block_length) &&
         std::ranges::all_of(stage.outputs, [&](const Output& output) {
           const FoldRule rule(stage, output);
           return rule.is_sequential() || rule.logical_lanes() == layout.lanes;
         });
}

/// Gives a pass the variables that all share. `row_of` has what stands for each tiled axis of the root.
void share_variables(Stage& stage, const Member& member, const RowLayout& layout, RowVariables variables,
                     const std::function<Index(int axis)>& row_of) {
  const Index block = layout.blocks() > 1 ? Index::variable(variables.block) : 0;
  const Index position = Index::variable(variables.position);
  for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
    const int root_axis = member.footprints[axis].axis;
    substitute(stage, stage.axes[axis].variable,
               root_axis != absent            ? row_of(root_axis)
               : stage.axes[axis].extent == 1 ? 0
               : stage.reduced                ? block
                                              : block * layout.block_length + position);
  }
  if (stage.reduced) substitute(stage, stage.reduced->loop.variable, position);
  change_accesses(stage, [](Access& access) { access.position.clear(); });
}

class RowFinder {
 public:
  RowFinder(const Group& group, const Staging& staging) : group_(group), staging_(staging) {}

  std::optional<RowLayout> run(bool is_final) {
    for (const Member& member : group_.members) consider(stage_of(member));
    if (layout_.length < shortest_row) return std::nullopt;
    std::vector<const Member*> passes;
    for (const Member& member : group_.members) {
      const Stage& stage = stage_of(member);
      if (stage.is_scan || is_dot(stage) || stage.outputs[0].update || !has_no_halo(member)) return std::nullopt;
      if (!passes_over_rows(stage, member)) continue;
      const bool stores_row = member.is_inner && !stage.reduced;
      if (!has_layout(stage, member, layout_) || !reads_runs(stage, member) ||
          (stores_row && (is_final || stage.optional_node == absent)))
        return std::nullopt;
      passes.insert(passes.begin(), &member);
    }
    return passes.size() >= 2 && fits(passes) ? std::optional(layout_) : std::nullopt;
  }

 private:
  [[nodiscard]] const Stage& stage_of(const Member& member) const { return staging_.stages[member.stage]; }

  void consider(const Stage& stage) {
    if (reduced_length(stage) == 0) return;
    const Output& output = stage.outputs[0];
    if (reduced_length(stage) > layout_.length) {
      layout_.length = reduced_length(stage);
      layout_.block_length = block_length_for(output.reducer, stage.body[output.value].dtype);
    }
    for (const Output& each : stage.outputs) {
      if (const FoldRule rule(stage, each); !rule.is_sequential()) layout_.lanes = rule.logical_lanes();
    }
  }

  /// Whether a member computes just the rows of the tile, with no halo and no scaling.
  [[nodiscard]] bool has_no_halo(const Member& member) const {
    const std::vector<Loop>& root_axes = stage_of(group_.root()).axes;
    for (std::size_t axis = 0; const AxisFootprint& on_axis : member.footprints) {
      const Index& extent = stage_of(member).axes[axis++].extent;
      if (on_axis.axis != absent &&
          (on_axis != AxisFootprint{on_axis.axis} || extent != root_axes[on_axis.axis].extent))
        return false;
    }
    return true;
  }

  /// Whether the threads of a warp would read each array in runs.
  [[nodiscard]] bool reads_runs(const Stage& stage, const Member& member) const {
    const Variable along = own_loops(stage, member).back().variable;
    return std::ranges::all_of(accesses_of(stage), [&](const Access& access) {
      return stride_bytes(access, along, staging_.arrays) < sector_bytes;
    });
  }

  /// The most registers for each element that carry values from one pass to a later one. `all` gets every pass's
  /// values.
  [[nodiscard]] int held_words(const std::vector<const Member*>& passes, Body& all) const {
    const RowVariables variables{-1, -2, -3};
    std::vector<ValueId> starts;
    for (const Member* const member : passes) {
      Stage stage = stage_of(*member);
      share_variables(stage, *member, layout_, variables, [](int axis) { return Index::variable(-4 - axis); });
      starts.push_back(all.size());
      all.append(stage.body, [](Access&) {});
    }
    const std::vector<bool> varies = all.dependents_of(variables.position);
    int most = 1;
    for (const ValueId start : starts) {
      std::set<ValueId> held;
      for (ValueId id = start; id < all.size(); ++id) {
        for (const ValueId input : all.inputs_of(id)) {
          if (input < start && varies[input]) held.insert(input);
        }
      }
      int words = 0;
      for (const ValueId id : held) words += std::max(size_of(all[id].dtype) / 4, 1);
      most = std::max(most, words);
    }
    return most;
  }

  bool fits(const std::vector<const Member*>& passes) {
    Body all;
    const std::int64_t steps = (std::min(layout_.length, layout_.block_length) + layout_.lanes - 1) / layout_.lanes;
    const std::int64_t registers = working_registers + steps * held_words(passes, all);
    const std::int64_t row_threads = layout_.blocks() * layout_.lanes;
    const std::vector<Loop>& axes = stage_of(group_.root()).axes;
    for (int axis = 0; axis < std::ssize(axes); ++axis) {
      if (group_.is_tiled(axis)) layout_.axis = axis;
    }
    const double rows = layout_.axis != absent ? axes[layout_.axis].extent.estimate() : 1;
    while (layout_.threads() < fewest_threads && layout_.rows < rows) layout_.rows *= 2;
    if (layout_.threads() % warp_threads != 0) layout_.rows *= 2;
    return row_threads <= most_threads && layout_.threads() <= most_threads && registers <= most_registers &&
           registers * layout_.threads() <= registers_of_a_block && steps * all.cost() <= costliest_row;
  }

  const Group& group_;
  const Staging& staging_;
  RowLayout layout_{0, 0, warp_threads, 1, absent};
};

}  // namespace

std::optional<RowLayout> find_row_layout(const Group& group, const Staging& staging, bool is_final) {
  return group.members.size() > 1 ? RowFinder(group, staging).run(is_final) : std::nullopt;
}

bool passes_over_rows(const Stage& stage, const Member& member) {
  return iterations_of(own_loops(stage, member)).upper_bound().value_or(INT64_MAX) > most_values_of_a_row;
}

Sweep hold_rows(Stage stage, const Member& member, const RowLayout& layout, RowVariables variables,
                const Staging& staging) {
  Loop rows = make_loop(variables.row, 1);
  for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
    if (layout.axis != absent && member.footprints[axis].axis == layout.axis)
      rows = {variables.row, stage.axes[axis].extent, stage.axes[axis].lengths};
  }
  share_variables(stage, member, layout, variables,
                  [&](int axis) { return axis == layout.axis ? Index::variable(variables.row) : 0; });
  stage.axes = {rows, make_loop(variables.block, layout.blocks())};
  Loop along = make_loop(variables.position, layout.length);
  if (layout.blocks() > 1) along = piece_of(along, variables.block, layout.block_length);

  Sweep sweep{stage.axes, stage.body, {}, Fold{along}};
  if (stage.reduced) {
    stage.reduced->loop = along;
    sweep = fold_of(stage, Steps::Exact, true, staging);
    if (may_be_a_sequence(along)) sweep.fold->exact_up_to = graph::longest_sequence;
  } else {
    for (const Output& output : stage.outputs) sweep.fold->stores.push_back({output.access, output.value});
  }
  sweep.lanes = layout.lanes;
  sweep.unroll = static_cast<int>((std::ranges::max(along.lengths) + layout.lanes - 1) / layout.lanes);
  sweep.fold->vectors = 1;
  sweep.fold->is_held = true;
  return sweep;
}

}  // namespace weft::codegen::gpu

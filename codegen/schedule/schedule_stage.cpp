#include "codegen/schedule/schedule_stage.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "codegen/schedule/choose_lanes.hpp"
#include "codegen/schedule/merge_loops.hpp"
#include "codegen/schedule/peel_borders.hpp"
#include "codegen/schedule/products/product.hpp"
#include "codegen/schedule/recurrence.hpp"
#include "codegen/schedule/reductions.hpp"
#include "codegen/schedule/transpose_loads.hpp"

namespace weft::codegen {
namespace {

using Way = LaneChoice::Way;

constexpr std::int64_t longest_unrolled_loop = 8;
constexpr std::int64_t costliest_unrolled_body = 400;

bool is_worth_unrolling(const Loop& loop, const Stage& stage) {
  const std::int64_t length = loop.extent.constant().value_or(INT64_MAX);
  return length <= longest_unrolled_loop && length * stage.body.cost() <= costliest_unrolled_body;
}

/// A short loop inside the vector axis becomes copies of the body, so memory is still walked in order.
void unroll_short_loops(Stage& stage, std::size_t vector_axis) {
  while (stage.axes.size() > vector_axis + 1) {
    const Loop loop = stage.axes.back();
    if (!is_worth_unrolling(loop, stage)) return;
    stage.axes.pop_back();
    const Stage rolled = stage;
    stage.body = {};
    stage.outputs.clear();
    for (std::int64_t i = 0; loop.extent != i; ++i) {
      const auto fix = [&](Access& access) { substitute(access, loop.variable, i); };
      const std::vector<ValueId> renamed = stage.body.append(rolled.body, fix);
      for (Output output : rolled.outputs) {
        fix(output.access);
        output.value = renamed[output.value];
        stage.outputs.push_back(std::move(output));
      }
    }
  }
}

/// Moves an outer loop inside if it fills the gaps between the lanes' stores, as the channels of a pixel do.
void bring_channels_inside(Stage& stage, std::size_t& vector_axis) {
  const Index& written = stage.outputs[0].access.offset;
  const std::optional<Index> gap = written.stride(stage.axes[vector_axis].variable);
  const auto end = stage.axes.begin() + static_cast<std::ptrdiff_t>(vector_axis);
  const auto channels = std::find_if(stage.axes.begin(), end, [&](const Loop& loop) {
    return loop.extent == gap && written.stride(loop.variable) == Index(1) && is_worth_unrolling(loop, stage);
  });
  if (channels == end || std::ranges::any_of(stage.axes, &Loop::is_ordered)) return;
  std::rotate(channels, channels + 1, stage.axes.end());
  --vector_axis;
}

/// Chooses the loop for each place, from the outermost. Any order is valid that keeps the ordered loops in theirs.
void order_loops(Stage& stage, Chooser& chooser) {
  std::vector<Loop> loops;
  std::vector<int> left(stage.axes.size());
  std::iota(left.begin(), left.end(), 0);
  const auto is_ordered = [&](int axis) { return stage.axes[axis].is_ordered; };
  while (!left.empty()) {
    std::vector<int> valid;
    std::ranges::copy_if(left, std::back_inserter(valid), [&](int axis) {
      return !is_ordered(axis) || axis == *std::ranges::find_if(left, is_ordered);
    });
    const std::string name = stage.name + ".loop" + std::to_string(loops.size());
    const int axis = valid.size() == 1 ? valid[0] : chooser.choose_count(name, valid[0], valid);
    loops.push_back(stage.axes[axis]);
    std::erase(left, axis);
  }
  stage.axes = std::move(loops);
}

Block schedule_sweeps(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser) {
  if (stage.is_scan) reduce_along_scan(stage);
  LaneChoice choice = choose_lanes(stage, staging.arrays, target, chooser);
  if (choice.way == Way::Across || choice.way == Way::AcrossInMemory) {
    const std::size_t rank = stage.axes.size();
    if (!stage.reduced) {
      bring_channels_inside(stage, choice.axis);
      unroll_short_loops(stage, choice.axis);
    }
    if (stage.axes.size() < rank) choice.unroll = std::max(choice.period, 1);
    const auto axis = stage.axes.begin() + static_cast<std::ptrdiff_t>(choice.axis);
    std::rotate(axis, axis + 1, stage.axes.end());
  }
  if (stage.reduced && is_worth_a_tree(stage, choice, staging.arrays)) return {{}, {reduce_as_tree(stage, choice)}};
  if (choice.way != Way::Scalar) choice.unroll = chooser.choose_count(stage.name + ".unroll", choice.unroll, {1, 2, 4});
  if (choice.way == Way::AcrossInMemory) return reduce_in_memory(std::move(stage), choice, staging);
  if (stage.reduced) return {{}, {reduce_in_registers(stage, choice, staging)}};
  Sweep sweep{stage.axes, std::move(stage.body), {}, {}, choice.lanes, choice.unroll};
  for (const Output& output : stage.outputs) sweep.stores.push_back({output.access, output.value, {}, output.update});
  return transpose_loads(std::move(sweep), staging);
}

/// Where only the call knows how many rows there are, too few for the lanes are scanned one by one.
Block schedule_scan_as_loop(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser) {
  Block together = schedule_recurrence(as_recurrence(stage, staging), staging, target, chooser);
  std::vector<Loop> rows = stage.axes;
  std::erase_if(rows, [](const Loop& loop) { return loop.is_ordered; });
  if (std::ranges::none_of(rows, [](const Loop& loop) { return loop.lengths.empty(); })) return together;
  constexpr int fewest_rows = 8;
  const Index has_enough = min(iterations_of(rows) / fewest_rows, 1);
  for (Loop& loop : stage.axes) loop.expected_length = loop.is_ordered ? loop.expected_length : 1;
  stage.name += "/few_rows";
  Block apart = schedule_sweeps(std::move(stage), staging, target, chooser);
  const auto when = [&](const Index& holds, double share, Block block) {
    return Block{{{.variable = staging.new_variable(), .extent = holds, .expected_length = share}}, {std::move(block)}};
  };
  return {{}, {when(1 - has_enough, 0.01, std::move(apart)), when(has_enough, 1, std::move(together))}};
}

Block schedule_loops(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser) {
  merge_loops(stage, staging.arrays);
  order_loops(stage, chooser);
  if (is_dot(stage)) return schedule_product(stage, staging, target, chooser);
  // A scan of one element has no loop of steps left.
  if (stage.is_scan && stage.axes.size() > 1 && std::ranges::any_of(stage.axes, &Loop::is_ordered) &&
      chooser.choose_whether(stage.name + ".as_loop", is_faster_transposed(stage, staging.arrays, target)))
    return schedule_scan_as_loop(std::move(stage), staging, target, chooser);
  return schedule_sweeps(std::move(stage), staging, target, chooser);
}

}  // namespace

Block schedule_stage(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser) {
  if (stage.recurrence) return schedule_recurrence(std::move(stage), staging, target, chooser);
  std::optional<Peeled> peeled = peel_borders(stage, staging);
  if (!peeled || !chooser.choose_whether(stage.name + ".peel", true))
    return schedule_loops(std::move(stage), staging, target, chooser);
  Block both{{}, {Block{{peeled->sides}, {schedule_loops(std::move(peeled->ends), staging, target, chooser)}}}};
  Block middle = schedule_loops(std::move(peeled->middle), staging, target, chooser);
  if (middle.loops.empty()) {  // Later passes look for a stage's last sweep.
    std::ranges::move(middle.statements, std::back_inserter(both.statements));
  } else {
    both.statements.emplace_back(std::move(middle));
  }
  return both;
}

}  // namespace weft::codegen

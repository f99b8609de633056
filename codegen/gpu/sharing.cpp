#include "codegen/gpu/sharing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "codegen/gpu/grid.hpp"
#include "codegen/gpu/product.hpp"
#include "codegen/gpu/tensor_cores.hpp"
#include "codegen/ir/gpu_limits.hpp"
#include "codegen/ir/strides.hpp"
#include "codegen/schedule/fold_rule.hpp"
#include "codegen/schedule/reductions.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen::gpu {
namespace {

using graph::Reducer;

/// Bounds on the code and the registers of one thread.
constexpr int costliest_copies = 320;
constexpr int most_running_sets = 8;
/// The loads that a thread of a reduction has on their way at once.
constexpr int steps_at_once = 8;
/// Up to this many blocks, their totals are added in the CPU's order.
constexpr std::int64_t longest_ordered_total = 64;
/// With this many rows, a thread for each fills the GPU well enough.
constexpr double ample_rows = 8192;

int lanes_for(double count, int most) {
  return static_cast<int>(std::min<std::int64_t>(power_of_two_above(count), most));
}

/// The most threads of a block that can share one output.
int team_of(int threads) { return 1 << std::countr_zero(static_cast<unsigned>(threads)); }

/// The bytes that a warp fetches for each element, if its threads lie along a variable.
double traffic_along(const Stage& stage, Variable variable, const std::vector<Array>& arrays) {
  double bytes = 0;
  for (const Access& access : accesses_of(stage))
    bytes += std::min(stride_bytes(access, variable, arrays), sector_bytes) * arrays[access.array].bytes().estimate();
  return bytes;
}

/// Whether neighbouring threads are better placed on other outputs than along `loop`.
bool is_better_across(const Stage& stage, const Loop& loop, const std::vector<Array>& arrays) {
  return std::ranges::any_of(stage.axes, [&](const Loop& axis) {
    return axis.variable != loop.variable && typical_length(axis) >= 4 &&
           traffic_along(stage, axis.variable, arrays) < traffic_along(stage, loop.variable, arrays);
  });
}

/// The lanes that the order of the reduction prescribes, or 0 if it leaves them open.
int prescribed_lanes(const Stage& stage) {
  // A compensated sum is so nearly exact that its order hardly ever shows.
  const bool is_long_total = stage.reduced->part == graph::ReducePart::Totals &&
                             stage.reduced->longest.constant().value_or(INT64_MAX) > longest_ordered_total;
  int lanes = 0;
  for (const Output& output : stage.outputs) {
    const FoldRule rule(stage, output);
    if (!rule.allows_lanes_along() && !(is_long_total && output.reducer == Reducer::Sum)) return 1;
    if (!rule.is_sequential()) lanes = rule.logical_lanes();
  }
  return lanes;
}

/// The threads along a scan.
int scan_lanes(const Stage& stage, const std::vector<Array>& arrays, int threads) {
  const auto axis = std::ranges::find(stage.axes, true, &Loop::is_ordered);
  if (axis == stage.axes.end() || axis->extent.estimate() <= warp_threads) return 1;
  const Output& output = stage.outputs[0];
  if (!may_scan_in_any_order(stage)) return 1;
  const double rows = arrays[output.access.array].size().estimate() / axis->extent.estimate();
  if (is_better_across(stage, *axis, arrays) && rows >= std::min(ample_rows, axis->extent.estimate() / 4)) return 1;
  return std::max(lanes_for(axis->extent.estimate() / steps_at_once, threads), warp_threads);
}

/// The most lanes with which the outputs of a tile still fit one block.
int lanes_that_fit(const std::vector<Loop>& axes, int threads) {
  double outputs = 1;
  for (const Loop& axis : axes) outputs *= typical_length(axis);
  return threads / lanes_for(outputs, threads);
}

Sweep fold_over(const Stage& stage, int lanes, int spacing, int threads, Staging& staging) {
  Sweep sweep = fold_of(stage, Steps::Exact, lanes > 1, staging);
  sweep.lanes = lanes;
  sweep.unroll = copies_of(stage.body, steps_at_once);
  Fold& fold = *sweep.fold;
  fold.vectors = lanes > 1 ? 1 : 0;
  fold.spacing = spacing;
  if (lanes * spacing > warp_threads)
    fold.exchange = add_scratch(staging, DType::UInt64, {threads}, "passes running values between warps");
  return sweep;
}

}  // namespace

int copies_of(const Body& body, int most) {
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::clamp(costliest_copies / (body.cost() + 1), 1, most))));
}

int useful_lanes(const Stage& stage, const std::vector<Array>& arrays, const runtime::Target& target) {
  if (stage.is_scan) return scan_lanes(stage, arrays, usual_threads);
  if (is_dot(stage)) return !is_collective(stage) && least_product_tile(stage, target).empty() ? 1 : usual_threads;
  const int prescribed = prescribed_lanes(stage);
  const int most = prescribed > 0 ? prescribed : stage.axes.empty() ? usual_threads : warp_threads;
  return lanes_for(stage.reduced->longest.estimate() / steps_at_once, most);
}

Sweep share_map(const Stage& stage, const std::vector<Array>& arrays, int threads) {
  Sweep sweep{stage.axes, stage.body};
  for (const Output& output : stage.outputs)
    sweep.stores.push_back({output.access, output.value, {}, output.update, output.atomic, output.second});
  const auto ordered = std::ranges::stable_partition(sweep.loops, std::logical_not(), &Loop::is_ordered);
  if (!ordered.empty()) return sweep;
  int widest = 1;
  for (const Access& access : accesses_of(stage)) widest = std::max(widest, size_of(arrays[access.array].dtype));
  const int most = copies_of(stage.body, widest <= 2 ? 8 : 4);
  double elements = 1;
  for (const Loop& axis : stage.axes) elements *= typical_length(axis);
  // A halo leaves a few elements over after one round of the threads. Unrolling a little further saves a second round,
  // in which most threads would be idle.
  const double needed = std::ceil(elements / threads);
  sweep.unroll = needed <= 1.5 * most ? static_cast<int>(needed)
                 : needed >= 4 * most ? copies_of(stage.body, 4 * most)
                                      : most;
  return sweep;
}

Sweep share_reduction(const Stage& stage, int threads, Staging& staging) {
  const int team = team_of(threads);
  const Loop& loop = stage.reduced->loop;
  const int prescribed = prescribed_lanes(stage);
  const bool is_across = is_better_across(stage, loop, staging.arrays);
  const int most = prescribed > 0 ? prescribed : lanes_for(stage.reduced->longest.estimate(), team);
  // Along the axis, the threads of one output should read a sector at least.
  int least = is_across ? 1 : static_cast<int>(sector_bytes) / std::max(widest_element(stage), 4);
  least = std::max(least, prescribed / copies_of(stage.body, most_running_sets));
  const int lanes = std::min(std::max(lanes_that_fit(stage.axes, team), least), most);
  const int in_one_warp = warp_threads / std::min(lanes, warp_threads);
  const bool fills_sectors = in_one_warp * std::max(widest_element(stage), 4) >= sector_bytes;
  const int spacing = !is_across || lanes == 1 ? 1 : fills_sectors ? in_one_warp : team / lanes;

  Sweep sweep = fold_over(stage, lanes, spacing, threads, staging);
  if (prescribed <= 1) return sweep;
  sweep.fold->vectors = prescribed / lanes;
  if (may_be_a_sequence(loop)) sweep.fold->exact_up_to = graph::longest_sequence;
  return sweep;
}

Sweep share_scan(Stage stage, int threads, Staging& staging) {
  const int lanes = scan_lanes(stage, staging.arrays, team_of(threads));
  return scan_in_lanes(std::move(stage), lanes, threads, staging);
}

Sweep scan_in_lanes(Stage stage, int lanes, int threads, Staging& staging) {
  reduce_along_scan(stage);
  if (!stage.reduced) return share_map(stage, staging.arrays, threads);
  Sweep sweep = fold_over(stage, lanes, 1, threads, staging);
  sweep.fold->is_scan = lanes > 1;
  if (lanes > 1 && stage.reduced->longest.estimate() >= 2.0 * lanes * steps_at_once)
    sweep.unroll = copies_of(stage.body, 2 * steps_at_once);
  return sweep;
}

bool may_scan_in_any_order(const Stage& scan) {
  return scan.outputs[0].reducer != Reducer::Prod || !is_float(scan.body[scan.outputs[0].value].dtype);
}

}  // namespace weft::codegen::gpu

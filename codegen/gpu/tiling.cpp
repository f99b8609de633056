// The tiles of a GPU: as small as coalescing and the threads of a block allow, so that there are many.

#include <algorithm>
#include <cmath>
#include <ranges>

#include "codegen/fusion/tiling.hpp"
#include "codegen/gpu/jam.hpp"
#include "codegen/gpu/product.hpp"
#include "codegen/gpu/rows.hpp"
#include "codegen/gpu/sharing.hpp"
#include "codegen/gpu/tensor_cores.hpp"
#include "codegen/ir/gpu_limits.hpp"
#include "codegen/ir/strides.hpp"

namespace weft::codegen {
namespace {

/// What each thread of a map loads before it waits, so that memory stays busy.
constexpr int elements_per_thread = 4;
constexpr double most_for_two_blocks = 112 << 10;

double bound_on(const Index& size) {
  const std::optional<std::int64_t> bound = size.upper_bound();
  return bound ? static_cast<double>(*bound) : INFINITY;
}

}  // namespace

void Tiling::find_gpu_extents() {
  std::vector<std::int64_t> least(whole_.size(), 1);
  std::vector<std::int64_t> preferred = least;
  const auto raise = [](std::int64_t& extent, std::int64_t wanted) { extent = std::max(extent, wanted); };
  const std::vector<double> bytes = bytes_in_memory();
  const double largest = std::ranges::max(bytes);
  for (const Member& member : group_.members) {
    const Stage& stage = staging_.stages[member.stage];
    const std::vector<std::int64_t> sides = gpu::is_collective(stage) ? gpu::collective_tile(stage, target_).extents
                                                                      : gpu::least_product_tile(stage, target_);
    const std::vector<Access> accesses = accesses_of(stage);
    for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
      const AxisFootprint& on_axis = member.footprints[axis];
      if (on_axis.axis == absent) continue;
      raise(least[on_axis.axis], least_for_halo(on_axis));
      if (!sides.empty()) raise(least[on_axis.axis], sides[axis]);
      for (const Access& access : accesses) {
        const double step =
            stride_bytes(access, stage.axes[axis].variable, staging_.arrays) * static_cast<double>(on_axis.scale);
        if (!sides.empty() || step == 0 || 8 * bytes[access.array] < largest) continue;
        if (2 * bytes[access.array] >= largest)
          raise(least[on_axis.axis], power_of_two_above(gpu::sector_bytes / step));
        raise(preferred[on_axis.axis], power_of_two_above(gpu::request_bytes / step));
      }
    }
  }
  for (std::size_t axis = 0; axis < whole_.size(); ++axis) {
    const bool is_tiled = group_.is_tiled(axis);
    least_.push_back(is_tiled ? min(whole_[axis], least[axis]) : whole_[axis]);
    preferred_.push_back(is_tiled ? min(whole_[axis], std::max(least[axis], preferred[axis])) : whole_[axis]);
  }
}

std::vector<Index> Tiling::shared_extents(const Member& member, const TileShape& tile) const {
  std::vector<Index> extents = footprint(member, tile);
  for (Index& extent : extents) extent = extent.upper_bound().value_or(INT32_MAX);
  // So that a warp of the tensor cores stores its rows of sums to different banks.
  if (gpu::is_collective(staging_.stages[member.stage]) && extents.back().estimate() >= gpu::warp_threads)
    extents.back() += 8;
  return extents;
}

double Tiling::shared_bytes(const TileShape& tile) const {
  double bytes = 0;
  for (const Member& member : group_.members) {
    const Stage& stage = staging_.stages[member.stage];
    double elements = 1;
    for (const Index& extent : shared_extents(member, tile)) elements *= extent.estimate();
    double own = 0;
    for (const Output& output : stage.outputs)
      own +=
          member.is_inner ? elements * size_of(staging_.arrays[output.access.array].dtype) + gpu::widest_load_bytes : 0;
    if (gpu::is_collective(stage)) {
      const gpu::CollectiveTile part = gpu::collective_tile(stage, target_);
      const bool is_one_piece = std::ranges::equal(
          footprint(member, tile), part.extents,
          [](const Index& extent, std::int64_t most) { return bound_on(extent) <= static_cast<double>(most); });
      const auto slabs = static_cast<double>(part.least_bytes + gpu::bytes_of_all_banks);
      own = is_one_piece ? std::max(own, slabs) : own + slabs;
    }
    bytes += own;
  }
  return bytes;
}

bool Tiling::has_member(bool (*test)(const Stage&)) const {
  return std::ranges::any_of(group_.members, [&](const Member& member) { return test(staging_.stages[member.stage]); });
}

double Tiling::shared_limit() const {
  const auto all = static_cast<double>(target_.shared_bytes);
  // A block of tensor cores has few threads, and so needs little for the exchange between its warps.
  if (has_member(gpu::is_collective)) return all - 8 * gpu::collective_threads - 2 * gpu::bytes_of_all_banks;
  return has_member(is_dot) ? gpu::usual_fused_bytes : std::min(all, most_for_two_blocks) - gpu::usual_private_bytes;
}

int Tiling::gpu_threads(const TileShape& tile) const {
  if (const std::optional<gpu::RowLayout> rows = gpu::find_row_layout(group_, staging_)) return rows->threads();
  if (has_member(gpu::is_collective)) return gpu::collective_threads;
  // With this much shared memory few blocks fit a multiprocessor, so each needs more threads to keep memory busy.
  if (shared_bytes(tile) > 1.5 * gpu::usual_fused_bytes) return 2 * gpu::usual_threads;
  // With a halo, the rows of a tile are a little longer than a power of two.
  const auto has_longer_rows = [&](const Member& member) {
    return !member.footprints.empty() && member.footprints.back().high > member.footprints.back().low &&
           gpu::is_stencil(staging_.stages[member.stage]);
  };
  // A ninth warp leaves each thread a third fewer registers.
  const auto is_heavy = [](const Stage& stage) { return is_dot(stage) || gpu::copies_of(stage.body, 4) < 4; };
  const bool takes_another_warp = !has_member(is_heavy) && std::ranges::any_of(group_.members, has_longer_rows);
  return gpu::usual_threads + (takes_another_warp ? gpu::warp_threads : 0);
}

bool Tiling::leaves_threads_idle(const TileShape& tile, int elements) const {
  const auto steps_of = [&](const Member& member) {
    const Stage& stage = staging_.stages[member.stage];
    return product_of(footprint(member, tile)).estimate() * (stage.reduced ? stage.reduced->longest.estimate() : 1);
  };
  const double most_steps = steps_of(std::ranges::max(group_.members, {}, steps_of));
  return std::ranges::any_of(group_.members, [&](const Member& member) {
    const Stage& stage = staging_.stages[member.stage];
    const std::vector<Index> extents = footprint(member, tile);
    if (4 * steps_of(member) < most_steps) return false;
    double threads = stage.reduced || stage.is_scan ? gpu::useful_lanes(stage, staging_.arrays, target_)
                                                    : 1.0 / gpu::copies_of(stage.body, elements);
    const int jammed = gpu::short_axis_of(stage, staging_.arrays);
    for (int axis = 0; axis < std::ssize(extents); ++axis)
      threads *= stage.axes[axis].is_ordered || axis == jammed ? 1 : extents[axis].estimate();
    return threads < gpu::usual_threads;
  });
}

TileShape Tiling::choose_for_gpu() const {
  if (has_member(gpu::is_collective)) return least_;
  if (const std::optional<gpu::RowLayout> rows = gpu::find_row_layout(group_, staging_)) {
    TileShape tile = whole_;
    for (int axis = 0; axis < std::ssize(tile); ++axis) {
      if (group_.is_tiled(axis)) tile[axis] = min(whole_[axis], axis == rows->axis ? rows->rows : 1);
    }
    return tile;
  }
  const bool is_generic = !total_work().constant();
  const auto is_ample = [&](const TileShape& tile) {
    return is_generic || tile_count(tile) >= gpu::ample_blocks(target_);
  };
  const Stage& root = staging_.stages[group_.root().stage];
  TileShape tile = preferred_;
  while ((shared_bytes(tile) > gpu::usual_fused_bytes || !is_ample(tile)) && shrink(tile)) {
  }
  if (shared_bytes(tile) > gpu::usual_fused_bytes) tile = least_;
  for (const std::size_t axis : std::views::reverse(order_)) {
    // Neighbouring rows of a stencil read the same elements, which a block then finds in its cache.
    const bool wants_rows = gpu::is_stencil(root) && axis + 1 == tile.size();
    const double longest = gpu::usual_threads * (wants_rows ? 1 : elements_per_thread);
    while (tile[axis] != whole_[axis] && bound_on(tile[axis]) < longest) {
      TileShape larger = tile;
      larger[axis] = min(whole_[axis], power_of_two_above(bound_on(tile[axis]) + 1));
      if (shared_bytes(larger) > gpu::usual_fused_bytes ||
          !leaves_threads_idle(tile, is_ample(larger) ? elements_per_thread : 1))
        break;
      tile = std::move(larger);
    }
  }
  // The inner axes of a generic map may turn out short.
  if (!is_generic || group_.members.size() > 1 || root.reduced || root.is_scan) return tile;
  for (const std::size_t axis : std::views::reverse(order_)) {
    if (tile[axis] == min(whole_[axis], 1) && group_.is_tiled(axis))
      tile[axis] = min(whole_[axis], max(Index(gpu::usual_threads * elements_per_thread) / product_of(tile), 1));
  }
  return tile;
}

}  // namespace weft::codegen

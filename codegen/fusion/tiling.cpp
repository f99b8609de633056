#include "codegen/fusion/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/ir/strides.hpp"

namespace weft::codegen {
namespace {

/// A tile covers at least a few vectors of each large array, and if it can a run that is long enough to prefetch.
constexpr double least_run_bytes = 128;
constexpr double preferred_run_bytes = 2048;
/// A group with this much work for each byte of its largest array is not bound by memory, so short runs are fine.
constexpr double work_that_hides_a_byte = 4096;
/// A stage with so little of its group's work, like the border of a convolution, can afford more of a halo.
constexpr double light_share = 1.0 / 16;
/// A tile holds all of a scanned axis, so a narrow one would walk down the columns of its operands and results.
constexpr double least_scanned_run_bytes = 1024;
/// Each step of a loop jumps to another row, so its runs should outlast the prefetcher's start.
constexpr double stepped_run_bytes = 8192;
/// A tile grows until it has this much work, which is a few microseconds, or this much scratch, which stays in L1.
constexpr std::int64_t work_per_tile = 65'536;
constexpr std::int64_t scratch_per_tile = 16'384;

/// A gather along a row reads most of its cache lines, so one tile should take the row, up to this many indices.
constexpr std::int64_t most_picks_in_a_row = 16'384;

bool picks_within_rows(const Access& access, const Stage& stage, std::size_t axis) {
  const auto walks_rows = [&](const Loop& other) { return access.offset.stride(other.variable).value_or(0) != 0; };
  return access.offset.is_gathered() && !access.offset.stride(stage.axes[axis].variable) &&
         std::any_of(stage.axes.begin(), stage.axes.begin() + static_cast<std::ptrdiff_t>(axis), walks_rows);
}

/// Each step of a recurrence waits for the last, so a tile should hold two vectors of its inner axes.
std::int64_t least_for_lanes(const Stage& stage, std::size_t axis, const runtime::Target& target) {
  const std::int64_t elements = 2 * target.vector_bytes() / size_of(stage.body[stage.outputs[0].value].dtype);
  const auto is_long = [&](const Loop& inner) { return !inner.is_ordered && 2 * typical_length(inner) >= elements; };
  return std::ranges::any_of(std::span(stage.axes).subspan(axis + 1), is_long) ? 1 : elements;
}

}  // namespace

std::int64_t least_for_halo(const AxisFootprint& on_axis) {
  constexpr std::int64_t tiles_per_halo = 4;
  const std::int64_t halo = std::max<std::int64_t>(on_axis.high - on_axis.low, 0) / on_axis.scale;
  return std::min(halo, INT64_MAX / tiles_per_halo) * tiles_per_halo;
}

Tiling::Tiling(const Staging& staging, const Group& group, const runtime::Target& target)
    : staging_(staging), group_(group), target_(target) {
  const Stage& root = staging.stages[group.root().stage];
  order_ = order_by_stride(root.axes, accesses_of(root), staging.arrays);
  for (const Loop& axis : root.axes) whole_.push_back(axis.extent);
  if (target.is_gpu()) {
    find_gpu_extents();
  } else {
    find_least_extents();
  }
}

std::vector<double> Tiling::bytes_in_memory() const {
  std::vector<double> bytes(staging_.arrays.size());
  for (const Member& member : group_.members) {
    for (const Access& access : accesses_of(staging_.stages[member.stage]))
      bytes[access.array] = staging_.arrays[access.array].bytes().estimate();
  }
  for (const Member& member : group_.members) {
    for (const Output& output : staging_.stages[member.stage].outputs) {
      if (member.is_inner) bytes[output.access.array] = 0;
    }
  }
  return bytes;
}

void Tiling::find_least_extents() {
  std::vector<std::int64_t> least(whole_.size(), 1);
  std::vector<std::int64_t> preferred = least;
  const std::vector<double> bytes = bytes_in_memory();
  const double largest = std::ranges::max(bytes);
  const bool is_memory_trifling = total_work().constant() && total_work().estimate() > work_that_hides_a_byte * largest;
  for (const Member& member : group_.members) {
    const Stage& stage = staging_.stages[member.stage];
    const std::vector<Access> accesses = accesses_of(stage);
    const bool is_light = iterations_of(stage.axes).estimate() * work_per_output(stage).estimate() <
                          light_share * total_work().estimate();
    for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
      const AxisFootprint& on_axis = member.footprints[axis];
      if (on_axis.axis == absent) continue;
      const std::int64_t for_halo = std::min(least_for_halo(on_axis), INT64_MAX / 4);
      least[on_axis.axis] = std::max(least[on_axis.axis], is_dot(stage) ? for_halo * 4
                                                          : is_light    ? for_halo / 2
                                                                        : for_halo);
      // Each step of a scan waits for the last, so several rows take theirs together.
      if (stage.is_scan && axis + 2 == stage.axes.size())
        least[on_axis.axis] = std::max<std::int64_t>(least[on_axis.axis], rows_in_a_patch(4, target_));
      if (stage.recurrence) least[on_axis.axis] = std::max(least[on_axis.axis], least_for_lanes(stage, axis, target_));
      for (const Access& access : accesses) {
        const double step =
            stride_bytes(access, stage.axes[axis].variable, staging_.arrays) * static_cast<double>(on_axis.scale);
        if (picks_within_rows(access, stage, axis))
          preferred[on_axis.axis] = std::max(preferred[on_axis.axis], most_picks_in_a_row);
        if (step == 0 || 8 * bytes[access.array] < largest) continue;
        const bool is_stepped = stage.recurrence && access.offset.depends_on(steps_of(stage).variable);
        preferred[on_axis.axis] = std::max(
            preferred[on_axis.axis], power_of_two_above((is_stepped ? stepped_run_bytes : preferred_run_bytes) / step));
        if (is_memory_trifling) continue;
        least[on_axis.axis] = std::max(
            least[on_axis.axis],
            power_of_two_above((stage.is_scan || is_stepped ? least_scanned_run_bytes : least_run_bytes) / step));
      }
    }
  }
  std::vector<std::int64_t> ideal = preferred;
  for (const Member& member : group_.members) {
    if (is_dot(staging_.stages[member.stage])) make_room_for_product(member, least, ideal);
  }
  for (std::size_t axis = 0; axis < whole_.size(); ++axis) {
    const bool is_tiled = group_.is_tiled(axis);
    least_.push_back(is_tiled ? min(whole_[axis], least[axis]) : whole_[axis]);
    preferred_.push_back(is_tiled ? min(whole_[axis], std::max(least[axis], preferred[axis])) : whole_[axis]);
    ideal_.push_back(is_tiled ? min(whole_[axis], std::max(least[axis], ideal[axis])) : whole_[axis]);
    if (has_product_ || is_memory_trifling) preferred_.back() = least_.back();
  }
}

void Tiling::make_room_for_product(const Member& member, std::vector<std::int64_t>& least,
                                   std::vector<std::int64_t>& ideal) {
  const Stage& stage = staging_.stages[member.stage];
  has_product_ = true;
  for (ProductTile::Axis side : product_tile(stage, target_).axes) {
    side.axis = member.footprints[side.axis].axis;
    if (side.axis == absent) continue;
    products_.push_back(side);
    least[side.axis] = std::max(least[side.axis], side.least);
    ideal[side.axis] = side.ideal;
  }
  if (const int blocks = uneven_blocks_of(stage); blocks != absent && member.footprints[blocks].axis != absent)
    least[member.footprints[blocks].axis] = *stage.axes[blocks].extent.constant();
}

std::vector<Index> Tiling::footprint(const Member& member, const TileShape& tile) const {
  std::vector<Index> extents;
  for (std::size_t axis = 0; const Loop& loop : staging_.stages[member.stage].axes) {
    const AxisFootprint& on_axis = member.footprints[axis++];
    if (on_axis.axis == absent || tile[on_axis.axis] == whole_[on_axis.axis]) {
      extents.push_back(loop.extent);
    } else if (on_axis == AxisFootprint{on_axis.axis} && loop.extent == whole_[on_axis.axis]) {
      extents.push_back(tile[on_axis.axis]);
    } else {
      extents.push_back(min(loop.extent, tile[on_axis.axis] * on_axis.scale + (on_axis.high - on_axis.low)));
    }
  }
  return extents;
}

Index Tiling::scratch_bytes(const TileShape& tile) const {
  Index bytes;
  for (const Member& member : group_.members) {
    if (!member.is_inner) continue;
    for (const Output& output : staging_.stages[member.stage].outputs) {
      bytes += product_of(footprint(member, tile)) * size_of(staging_.arrays[output.access.array].dtype);
    }
  }
  return bytes;
}

Index Tiling::work_of(const TileShape& tile) const {
  Index work;
  for (const Member& member : group_.members)
    work += product_of(footprint(member, tile)) * work_per_output(staging_.stages[member.stage]);
  return work;
}

double Tiling::tile_count(const TileShape& tile) const {
  // A symbol's estimate is raised to some tens where it has been less, as for a batch of one.
  constexpr double surely_long = 64;
  double count = 1;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    const bool may_be_short = !target_.is_gpu() && !whole_[axis].constant() && whole_[axis].estimate() < surely_long;
    count *= may_be_short ? 1 : std::ceil(whole_[axis].estimate() / tile[axis].estimate());
  }
  return count;
}

double Tiling::tiles_for_work() const {
  const double work = total_work().estimate();
  if (target_.is_gpu()) return std::floor(std::clamp(work / gpu::work_per_block, 1.0, gpu::fewest_blocks(target_)));
  // Waking each further core takes time, so a little work is shared among few.
  const double shares = std::max(std::sqrt(work / (4 * work_per_tile)), work / (128 * work_per_tile));
  return std::floor(std::clamp<double>(shares, 1, target_.cores));
}

double Tiling::wanted_tiles() const {
  const bool may_grow = !target_.is_gpu() && !total_work().constant();
  return std::max<double>(tiles_for_work(), may_grow ? std::min(target_.cores, 8) : 1);
}

bool Tiling::shrink(TileShape& tile) const {
  const auto excess = [&](std::size_t axis) { return tile[axis].estimate() / least_[axis].estimate(); };
  const auto axis = std::ranges::max_element(order_, {}, excess);
  if (axis == order_.end() || excess(*axis) <= 1) return false;
  const double half =
      std::max(least_[*axis].estimate(), static_cast<double>(power_of_two_above(tile[*axis].estimate() / 2)));
  tile[*axis] = min(whole_[*axis], static_cast<std::int64_t>(half));
  return true;
}

void Tiling::balance(TileShape& tile) const {
  if (!std::ranges::all_of(whole_, [](const Index& extent) { return extent.constant().has_value(); })) return;
  const auto time_of = [&](const TileShape& shape) {
    double time = std::ceil(tile_count(shape) / target_.cores) * work_of(shape).estimate();
    for (const ProductTile::Axis& side : products_) time *= 1 + side.overhead / shape[side.axis].estimate();
    return time;
  };
  constexpr std::int64_t most_added_pieces = 3;
  for (const ProductTile::Axis& side : products_) {
    const int axis = side.axis;
    if (!group_.is_tiled(axis)) continue;
    const Index fewest = ceil_divide(whole_[axis], tile[axis]);
    TileShape trial = tile;
    for (std::int64_t added = 0; added <= most_added_pieces; ++added) {
      trial[axis] =
          max(least_[axis], min(whole_[axis], round_up(ceil_divide(whole_[axis], fewest + added), side.multiple)));
      if (time_of(trial) < time_of(tile)) tile = trial;
    }
  }
}

// A few tiles of a round size, with a sliver after them, would leave threads idle.
void Tiling::even_out(TileShape& tile) const {
  constexpr std::int64_t whole_vectors = 16;
  const auto is_known = [](const Index& extent) { return extent.constant().has_value(); };
  if (has_product_ || !std::ranges::all_of(whole_, is_known) || tile_count(tile) > 4 * target_.cores) return;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    if (tile[axis] == whole_[axis]) continue;
    const Index pieces = ceil_divide(whole_[axis], tile[axis]);
    const std::int64_t multiple = std::gcd(tile[axis].constant().value_or(1), whole_vectors);
    const bool is_only_cut = pieces.estimate() == tile_count(tile) && pieces.estimate() > target_.cores;
    const Index even =
        round_up(ceil_divide(whole_[axis], is_only_cut ? round_up(pieces, target_.cores) : pieces), multiple);
    if (2 * even.estimate() > least_[axis].estimate()) tile[axis] = even;
  }
}

// With fewer rows a product copies its other factor more often, which costs more than scratch in the last cache does.
void Tiling::fit_last_cache(TileShape& tile) const {
  constexpr std::int64_t fewest_patches = 2;
  const double share = std::max(scratch_budget(), static_cast<double>(target_.l3_bytes) / target_.cores);
  for (const ProductTile::Axis& side : products_) {
    if (!group_.is_tiled(side.axis) || side.multiple == 1) continue;
    auto patches = static_cast<std::int64_t>(tile[side.axis].estimate()) / side.multiple;
    while (scratch_bytes(tile).estimate() > share && patches > fewest_patches) {
      patches = (patches + 1) / 2;
      tile[side.axis] = min(whole_[side.axis], patches * side.multiple);
    }
  }
}

TileShape Tiling::choose(Chooser& chooser) const {
  TileShape tile = target_.is_gpu() ? choose_for_gpu() : choose_for_cpu();
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    if (!group_.is_tiled(axis)) continue;
    const std::optional<std::int64_t> count = tile[axis].constant();
    const std::string preferred = tile[axis] == whole_[axis] ? "whole" : count ? std::to_string(*count) : "computed";
    Choice choice{
        staging_.stages[group_.root().stage].name + ".tile" + std::to_string(axis), preferred, {"whole"}, true};
    for (std::int64_t size = 1; static_cast<double>(size) < std::min(whole_[axis].estimate(), 1e9); size *= 4)
      choice.alternatives.push_back(std::to_string(size));
    // The tile of a single stage has no halo and no scratch.
    if (count && group_.members.size() > 1 && !has_product_) choice.stake = total_work().estimate() / 4;
    const std::string chosen = chooser.choose(std::move(choice));
    if (chosen != preferred) tile[axis] = chosen == "whole" ? whole_[axis] : min(whole_[axis], std::stoll(chosen));
  }
  return tile;
}

TileShape Tiling::choose_for_cpu() const {
  TileShape tile = ideal_;
  while ((scratch_bytes(tile).estimate() > scratch_budget() || tile_count(tile) < wanted_tiles()) && shrink(tile)) {
  }
  for (const std::size_t axis : std::views::reverse(order_)) {
    if (tile[axis] == whole_[axis]) continue;
    Index growth = Index(work_per_tile) / work_of(tile);
    if (const Index scratch = scratch_bytes(tile); scratch != 0)
      growth = min(growth, Index(scratch_per_tile) / scratch);
    tile[axis] = min(whole_[axis], tile[axis] * max(growth, 1));
  }
  balance(tile);
  even_out(tile);
  fit_last_cache(tile);
  return tile;
}

}  // namespace weft::codegen

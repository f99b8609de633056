#include "codegen/schedule/cut_tiles.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <utility>

#include "codegen/fusion/tiling.hpp"
#include "codegen/ir/strides.hpp"
#include "codegen/schedule/merge_loops.hpp"
#include "codegen/schedule/peel_borders.hpp"
#include "core/storage/memory.hpp"

namespace weft::codegen {
namespace {

/// About half a millisecond.
constexpr std::int64_t long_running_work = 20'000'000;

class TileCutter {
 public:
  TileCutter(const Group& group, Staging& staging, const runtime::Target& target, Chooser& chooser,
             std::span<const Window> windows)
      : group_(group),
        staging_(staging),
        target_(target),
        tiling_(staging, group, target),
        tile_(tiling_.choose(chooser)),
        tile_variables_(tile_.size(), absent),
        windows_(tile_.size()) {
    if (windows.empty()) return;
    // The runtime's windows are small already, so tiles are only needed for scratch.
    for (std::size_t axis = 0; axis < tile_.size() && group.members.size() == 1; ++axis)
      tile_[axis] = staging.stages[group.root().stage].axes[axis].extent;
    for (const Window& window : windows) windows_[window.axis] = &window;
  }

  Tiles run() && {
    Tiles tiles;
    Nest& nest = tiles.nest;
    nest.tiles = loops_over_tiles();
    nest.work = tiling_.total_work();
    nest.boundary = group_.boundary;
    nest.settling_value = settling_value();
    if (target_.is_gpu()) nest.threads = tiling_.gpu_threads(tile_);
    for (const Member& member : group_.members)
      count_operations(staging_.stages[member.stage], nest.flops, nest.operations);
    for (const Member& member : std::views::reverse(group_.members)) {
      if (member.is_inner) move_to_scratch(member);
      Stage& stage = tiles.stages.emplace_back(restricted_to_tile(member));
      // Asked before the cut, since a tile does not know how far a border is from the ends of the whole axis.
      stage.thin_borders = find_thin_borders(staging_.stages[member.stage]);
      stage.is_long_running = nest.work.constant().value_or(long_running_work) >= long_running_work;
    }
    return tiles;
  }

 private:
  /// Tiles can be left out only if they write nothing else.
  [[nodiscard]] std::optional<bool> settling_value() const {
    const Stage& root = staging_.stages[group_.root().stage];
    const bool writes_one_array =
        root.outputs.size() == 1 && std::ranges::all_of(group_.members | std::views::drop(1), &Member::is_inner);
    return writes_one_array ? root.settling_value : std::nullopt;
  }

  std::vector<Loop> loops_over_tiles() {
    const Stage& root = staging_.stages[group_.root().stage];
    std::vector<Loop> loops;
    for (const std::size_t axis : tiling_.order()) {
      if (tile_[axis] == root.axes[axis].extent) continue;
      tile_variables_[axis] = staging_.new_variable();
      loops.push_back(pieces_of(tile_variables_[axis],
                                windows_[axis] != nullptr ? windows_[axis]->length : root.axes[axis].extent,
                                tile_[axis]));
    }
    return loops;
  }

  [[nodiscard]] bool is_cut(const AxisFootprint& on_axis) const {
    return on_axis.axis != absent && (tile_variables_[on_axis.axis] != absent || windows_[on_axis.axis] != nullptr);
  }

  /// How much of an axis of the root, or of its window, lies before the tile.
  [[nodiscard]] Index before_tile(int axis) const {
    return tile_variables_[axis] != absent ? Index::variable(tile_variables_[axis]) * tile_[axis] : 0;
  }

  /// The tile's extent on an axis that has a window.
  [[nodiscard]] Index length_in_window(int axis) const {
    const Index& length = windows_[axis]->length;
    return tile_variables_[axis] != absent ? min(tile_[axis], length - before_tile(axis)) : length;
  }

  /// Where the tile's footprint starts. A halo can make that negative, which `origin_of` clamps to 0.
  [[nodiscard]] Index start_of(const AxisFootprint& on_axis) const {
    if (!is_cut(on_axis)) return 0;
    const Window* const window = windows_[on_axis.axis];
    return (before_tile(on_axis.axis) + (window != nullptr ? window->first : 0)) * on_axis.scale + on_axis.low;
  }
  [[nodiscard]] Index origin_of(const AxisFootprint& on_axis) const {
    return on_axis.low < 0 ? max(start_of(on_axis), 0) : start_of(on_axis);
  }

  /// With a halo, rows would start anywhere within a cache line, and half of all vectors would straddle two.
  static void pad_rows(Array& array, std::size_t row_axis, const Member& member) {
    const std::int64_t line = static_cast<std::int64_t>(runtime::cache_line) / size_of(array.dtype);
    Index& length = array.extents[row_axis];
    const bool has_halo =
        std::ranges::any_of(member.footprints, [](const AxisFootprint& on_axis) { return on_axis.high > on_axis.low; });
    if (has_halo && length.estimate() >= 4 * static_cast<double>(line)) length = round_up(length, line);
  }

  void move_to_scratch(const Member& member) {
    for (const Output& output : staging_.stages[member.stage].outputs) {
      Array& array = staging_.arrays[output.access.array];
      std::vector<std::size_t> order = row_major_order(array.strides.size());
      std::ranges::stable_sort(order, std::greater(), [&](std::size_t axis) {
        return std::pair(array.strides[axis].estimate(), array.extents[axis].estimate());
      });
      array.home = Array::Home::Scratch;
      array.extents = target_.is_gpu() ? tiling_.shared_extents(member, tile_) : tiling_.footprint(member, tile_);
      if (!target_.is_gpu() && !order.empty()) pad_rows(array, order.back(), member);
      array.strides = dense_strides(array.extents, order);
      std::vector<Index>& origin = origins_[output.access.array];
      for (const AxisFootprint& on_axis : member.footprints) origin.push_back(origin_of(on_axis));
    }
  }

  /// The stage with loops over its footprint alone, counting from 0.
  [[nodiscard]] Stage restricted_to_tile(const Member& member) const {
    Stage stage = staging_.stages[member.stage];
    for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
      const AxisFootprint& on_axis = member.footprints[axis];
      if (!is_cut(on_axis)) continue;
      Loop& loop = stage.axes[axis];
      substitute(stage, loop.variable, origin_of(on_axis) + Index::variable(loop.variable));
      const bool has_window = windows_[on_axis.axis] != nullptr;
      const Index length = (has_window ? length_in_window(on_axis.axis) : tile_[on_axis.axis]) * on_axis.scale;
      loop = has_window && !member.is_inner ? make_loop(loop.variable, length)
             : !has_window && on_axis.low == 0 && on_axis.high == 0
                 ? piece_of(loop, tile_variables_[on_axis.axis], length)
                 : make_loop(loop.variable,
                             min(length + (on_axis.high - on_axis.low) + start_of(on_axis) - origin_of(on_axis),
                                 loop.extent - origin_of(on_axis)));
    }
    change_accesses(stage, [this](Access& access) {
      const auto found = origins_.find(access.array);
      if (found == origins_.end()) return;
      for (std::size_t axis = 0; axis < access.position.size(); ++axis)
        access.position[axis] = access.position[axis] - found->second[axis];
      access = access_to(staging_.arrays, access.array, access.position);
    });
    return stage;
  }

  const Group& group_;
  Staging& staging_;
  const runtime::Target& target_;
  Tiling tiling_;
  TileShape tile_;
  std::vector<Variable> tile_variables_;           ///< By axis of the root. Absent where one tile covers it.
  std::vector<const Window*> windows_;             ///< Likewise.
  std::map<ArrayId, std::vector<Index>> origins_;  ///< The position of each scratch array's first element.
};

}  // namespace

Tiles cut_tiles(Group group, Staging& staging, const runtime::Target& target, Chooser& chooser,
                std::span<const Window> windows) {
  if (group.members.size() == 1 &&
      windows.empty()) {  // No footprint needs its axes, so tiles can be cut from the merged loops.
    merge_loops(staging.stages[group.root().stage], staging.arrays);
    group.members = group_of(staging, group.root().stage).members;
  }
  return TileCutter(group, staging, target, chooser, windows).run();
}

}  // namespace weft::codegen

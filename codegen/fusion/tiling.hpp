#pragma once

#include <cstdint>
#include <vector>

#include "codegen/fusion/group.hpp"
#include "codegen/stages/matrix_product.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// A tile's extent on each axis of a group's root.
using TileShape = std::vector<Index>;

/// The shortest tile of which a footprint's halo is at most a quarter.
[[nodiscard]] std::int64_t least_for_halo(const AxisFootprint& on_axis);

/// The sizes of a group's tiles: what they cost, and which to take.
class Tiling {
 public:
  Tiling(const Staging& staging, const Group& group, const runtime::Target& target);

  /// Any positive extents are valid, on the axes that the group still tiles.
  [[nodiscard]] TileShape choose(Chooser& chooser) const;

  /// A bound on a member's footprint on each of its axes.
  [[nodiscard]] std::vector<Index> footprint(const Member& member, const TileShape& tile) const;
  [[nodiscard]] Index total_work() const { return work_of(whole_); }
  /// The root's axes, outermost first.
  [[nodiscard]] const std::vector<std::size_t>& order() const { return order_; }

  [[nodiscard]] double least_scratch_bytes() const {
    return target_.is_gpu() ? shared_bytes(least_) : scratch_bytes(least_).estimate();
  }
  /// Tiles shrink until their scratch fits the budget, and a stage does not join if even the least tile is over the
  /// limit. A product gets more: it has the arithmetic to hide a slower cache, and loses more from a small tile.
  [[nodiscard]] double scratch_budget() const {
    return static_cast<double>(target_.l2_bytes) * (has_product_ ? 2.25 : 0.5);
  }
  [[nodiscard]] double scratch_limit() const {
    return target_.is_gpu() ? shared_limit() : scratch_budget() * (has_product_ ? 4 : 1);
  }
  /// How many tiles there can be without short runs, how many with runs of the preferred length, and how many the work
  /// calls for.
  [[nodiscard]] double most_tiles() const { return tile_count(target_.is_gpu() ? least_ : preferred_); }
  [[nodiscard]] double wide_tiles() const { return tile_count(preferred_); }
  [[nodiscard]] double tiles_for_work() const;
  /// As many, and enough for several threads if the work may be more than its estimate.
  [[nodiscard]] double wanted_tiles() const;
  /// The extents of a member's arrays in a GPU's shared memory. They are constants, and very large where there is no
  /// bound.
  [[nodiscard]] std::vector<Index> shared_extents(const Member& member, const TileShape& tile) const;
  [[nodiscard]] int gpu_threads(const TileShape& tile) const;

 private:
  /// Long runs through memory, a small share of recomputed halo, scratch that fits the cache, and enough tiles for the
  /// threads. With symbolic extents, it is computed when the plan is called.
  [[nodiscard]] TileShape choose_for_cpu() const;
  /// The size of each array that the group touches outside scratch, and 0 for the rest.
  [[nodiscard]] std::vector<double> bytes_in_memory() const;
  void find_least_extents();
  void make_room_for_product(const Member& member, std::vector<std::int64_t>& least, std::vector<std::int64_t>& ideal);
  [[nodiscard]] Index scratch_bytes(const TileShape& tile) const;
  [[nodiscard]] Index work_of(const TileShape& tile) const;
  [[nodiscard]] double tile_count(const TileShape& tile) const;
  /// Halves the extent that is furthest above its least. False if none is.
  bool shrink(TileShape& tile) const;
  /// The tiles of a product are few and long, so they are made equal, and of a number that the cores share evenly.
  void balance(TileShape& tile) const;
  void even_out(TileShape& tile) const;
  /// Where rows of scratch are very long, as with many keys, gives products fewer of them than they would like.
  void fit_last_cache(TileShape& tile) const;

  // codegen/gpu/tiling.cpp
  void find_gpu_extents();
  /// A bound on the scratch for all symbols, as shared memory cannot spill. It is infinite if there is none.
  [[nodiscard]] double shared_bytes(const TileShape& tile) const;
  [[nodiscard]] double shared_limit() const;
  [[nodiscard]] bool has_member(bool (*test)(const Stage&)) const;
  /// Whether a stage with much of the work would leave threads idle, if each took that many elements of a map.
  [[nodiscard]] bool leaves_threads_idle(const TileShape& tile, int elements) const;
  [[nodiscard]] TileShape choose_for_gpu() const;

  const Staging& staging_;
  const Group& group_;
  const runtime::Target& target_;
  std::vector<std::size_t> order_;
  TileShape whole_, least_, preferred_, ideal_;
  bool has_product_ = false;
  std::vector<ProductTile::Axis> products_;  ///< The axes of the root that run along the rows or the columns of one.
};

}  // namespace weft::codegen

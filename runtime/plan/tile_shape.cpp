#include "runtime/plan/tile_shape.hpp"

#include <algorithm>
#include <cmath>

namespace weft::runtime {
namespace {

/// After this many steps for each pass through memory, that no longer shows.
constexpr std::int64_t most_steps = 16;
constexpr std::int64_t fewest_steps = 4;
/// A window should have this much work, beside which the call costs little.
constexpr double work_per_window = 8192;
/// A block is this many times as wide as what it loses at one end, and if it is cut along rows, this many granules.
constexpr std::int64_t least_width_in_losses = 6, least_run = 64;
/// Independent rows take all their steps in a window of this size.
constexpr double l1_share_bytes = 16 << 10;

std::int64_t rounded_up(std::int64_t count, std::int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

/// Short rows that fit a core's own cache are slower than long ones in the last, which the prefetchers follow.
std::int64_t cache_share_of(const TiledLoop& loop) {
  return std::clamp(loop.last_cache_bytes / (4 * loop.threads), loop.own_cache_bytes * 3 / 4, 8 * loop.own_cache_bytes);
}

class ShapeChooser {
 public:
  explicit ShapeChooser(const TiledLoop& loop)
      : loop_(loop),
        rows_(loop.axes[0]),
        columns_(loop.axes[1]),
        cells_(static_cast<double>(rows_.extent) * static_cast<double>(columns_.extent)),
        cached_cells_(static_cast<double>(cache_share_of(loop)) * cells_ / static_cast<double>(loop.bytes_in_use)) {}

  TimeTileShape run() {
    shape_.skew[0] = rounded_up(rows_.reach, rows_.granule);
    shape_.depth = loop_.steps * loop_.launches_per_step;
    if (loop_.bytes_in_use <= loop_.own_cache_bytes * loop_.threads && rows_.reach > 0) {
      shape_.front = rows_.extent;
    } else {
      fit_cache();
    }
    share_out();
    return shape_;
  }

 private:
  [[nodiscard]] std::int64_t front_for(double width) const {
    const double work =
        (static_cast<double>(loop_.work_per_step) / static_cast<double>(loop_.launches_per_step) + 1) / cells_ * width;
    double rows = work_per_window / work;
    if (rows_.reach == 0)
      rows = std::max(rows, l1_share_bytes * cells_ / static_cast<double>(loop_.bytes_in_use) / width);
    return rounded_up(std::max(static_cast<std::int64_t>(std::min(rows, 1e9)), rows_.shortest), rows_.granule);
  }

  /// The columns that fit the cache, in all the rows between the first launch of a front and its last.
  [[nodiscard]] double width_for(std::int64_t depth) const {
    const auto rows = [&](double width) {
      return static_cast<double>((depth + 1) * shape_.skew[0] + front_for(width));
    };
    return cached_cells_ / rows(std::min(cached_cells_ / rows(static_cast<double>(columns_.extent)),
                                         static_cast<double>(columns_.extent)));
  }

  /// The most steps that fit with whole rows, or else with blocks that lose at most half of their width.
  void fit_cache() {
    const auto whole = static_cast<double>(columns_.extent);
    const std::int64_t skew = rounded_up(columns_.reach, columns_.granule);
    const std::int64_t narrowest = std::max(columns_.shortest, least_run * (columns_.granule - 1) + 1);
    shape_.front = front_for(whole);
    if (rows_.reach == 0 && width_for(0) >= whole) return;
    std::int64_t steps = std::min(most_steps, loop_.steps);
    const auto depth = [&] { return steps * loop_.launches_per_step; };
    const auto least_width = [&] {
      return static_cast<double>(std::max(least_width_in_losses * skew * depth(), narrowest));
    };
    while (steps > fewest_steps && width_for(depth()) < std::min(whole, least_width())) steps = steps * 7 / 8;
    shape_.depth = depth();
    const double width = std::max(width_for(depth()), least_width());
    if (width >= whole) return;
    shape_.skew[1] = skew;
    shape_.blocks[1] = static_cast<std::int64_t>(std::ceil(whole / width));
    shape_.front = front_for(whole / static_cast<double>(shape_.blocks[1]));
  }

  /// Cuts the first axis until each thread has some blocks, and keeps the wedges from meeting.
  void share_out() {
    const std::int64_t pieces = std::max<std::int64_t>(rows_.extent / rows_.granule, 1);
    const bool is_cached = shape_.front >= rows_.extent;
    const std::int64_t wanted = loop_.threads == 1 ? 1 : loop_.threads * (is_cached ? 1 : rows_.reach == 0 ? 16 : 4);
    shape_.blocks[0] = std::min((wanted + shape_.blocks[1] - 1) / shape_.blocks[1], pieces);
    // Few launches for each block are worse than few blocks for each thread.
    while (shape_.blocks[0] * shape_.blocks[1] > loop_.threads && shape_.blocks[0] > 1 && deepest(0) < shape_.depth)
      --shape_.blocks[0];
    shape_.depth = std::min({shape_.depth, deepest(0), deepest(1)});
  }

  [[nodiscard]] std::int64_t deepest(std::size_t axis) const {
    if (shape_.skew[axis] == 0) return INT64_MAX;
    const TiledAxis& along = loop_.axes[axis];
    const std::int64_t least_width = along.extent / shape_.blocks[axis] - (along.granule - 1);
    return std::max<std::int64_t>(least_width, 0) / (2 * shape_.skew[axis]) + 1;
  }

  const TiledLoop& loop_;
  const TiledAxis& rows_;
  const TiledAxis& columns_;
  double cells_, cached_cells_;
  TimeTileShape shape_;
};

}  // namespace

TimeTileShape choose_time_tiles(const TiledLoop& loop) { return ShapeChooser(loop).run(); }

}  // namespace weft::runtime

#include "runtime/plan/time_tiles.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "core/process/executor.hpp"
#include "runtime/plan/launch.hpp"
#include "runtime/plan/reach.hpp"
#include "runtime/plan/tile_shape.hpp"

namespace weft::runtime {
namespace {

/// Positions on a ring, [begin, end). They may start below 0.
struct Range {
  std::int64_t begin, end;
};

/// Calls `visit(first, length)` for the parts of an axis that lie on the range. The axis may be longer than the ring.
void for_each_part(Range range, std::int64_t ring, std::int64_t extent, const auto& visit) {
  for (; range.begin < extent; range = {range.begin + ring, range.end + ring}) {
    const std::int64_t first = std::max<std::int64_t>(range.begin, 0);
    if (const std::int64_t last = std::min(range.end, extent); first < last) visit(first, last - first);
  }
}

/// The blocks or the wedges of some launches, with a tile for each.
class Phase final : public TileWork {
 public:
  Phase(const Plan& plan, std::size_t index, const std::uint64_t* arguments, const std::int64_t* sizes, Runner runner)
      : repeat_(plan.program.repeats[plan.program.launches[index].repeat]),
        body_(std::span(plan.program.launches).subspan(index + 1, repeat_.launch_count)),
        functions_(&plan.functions[index + 1]),
        arguments_(arguments),
        sizes_(sizes),
        pool_size_(runner.threads) {
    loop_ = {.launches_per_step = repeat_.launch_count,
             .steps = sizes[repeat_.count],
             .bytes_in_use = sizes[repeat_.bytes_in_use],
             .own_cache_bytes = plan.target.l2_bytes,
             .last_cache_bytes = plan.target.l3_bytes};
    for (std::size_t axis = 0; const LocalAxis& local : repeat_.axes)
      loop_.axes[axis++] = {sizes[local.extent], reach_of(local, arguments, sizes), local.granule, local.shortest};
    for (const Launch& launch : body_) {
      loop_.work_per_step += sizes[launch.work];
      scratch_bytes_ = std::max(scratch_bytes_, static_cast<std::size_t>(sizes[launch.scratch_bytes]));
    }
    // The threads meet only between blocks, so a block's steps count together.
    const TiledAxis& rows = loop_.axes[0];
    const std::int64_t together =
        std::clamp<std::int64_t>(rows.reach == 0 ? 1024 : rows.extent / (32 * rows.reach), 1, loop_.steps);
    loop_.threads = threads_for(rows.extent / rows.granule, loop_.work_per_step * together, runner.threads);
    shape_ = choose_time_tiles(loop_);
    if (runner.observer != nullptr) runner.observer->before_launch(plan.program.launches[index], 0, loop_.threads);
  }

  void run_all() {
    const std::int64_t launches = loop_.steps * loop_.launches_per_step;
    const std::int64_t tiles = shape_.blocks[0] * shape_.blocks[1];
    const int threads = static_cast<int>(std::min<std::int64_t>(loop_.threads, tiles));
    for (first_launch_ = 0; first_launch_ < launches; first_launch_ += depth_) {
      depth_ = std::min(shape_.depth, launches - first_launch_);
      for (wedges_ = 0; wedges_ < 4; ++wedges_) {
        const auto is_empty = [&](std::size_t axis) {
          return is_wedge(axis) && (shape_.skew[axis] == 0 || depth_ == 1);
        };
        if (is_empty(0) || is_empty(1)) continue;
        threads > 1 ? run_in_parallel(*this, tiles, threads, pool_size_) : run(0, tiles);
      }
    }
  }

  void begin(int /*thread*/) const override { ScratchLoan::reserve(scratch_bytes_); }
  void end(int /*thread*/) const override {}

  void run(std::int64_t first, std::int64_t last) const override {
    StepSlots slots(repeat_, arguments_, sizes_);
    const ScratchLoan scratch(scratch_bytes_);
    for (std::int64_t tile = first; tile < last; ++tile)
      sweep(tile / shape_.blocks[1], tile % shape_.blocks[1], slots, scratch.data());
  }

 private:
  [[nodiscard]] bool is_wedge(std::size_t axis) const { return (wedges_ >> axis & 1) != 0; }

  [[nodiscard]] std::int64_t border(std::size_t axis, std::int64_t block) const {
    const TiledAxis& along = loop_.axes[axis];
    return block == shape_.blocks[axis] ? along.extent
                                        : along.extent * block / shape_.blocks[axis] / along.granule * along.granule;
  }

  /// What the block, or the wedge before it, covers at its first launch.
  [[nodiscard]] Range base_of(std::size_t axis, std::int64_t block) const {
    return {border(axis, block), border(axis, is_wedge(axis) ? block : block + 1)};
  }

  [[nodiscard]] Range after(std::int64_t launches, std::size_t axis, Range base) const {
    const std::int64_t loss = launches * shape_.skew[axis] * (is_wedge(axis) ? -1 : 1);
    return {base.begin + loss, base.end - loss};
  }

  /// With a condition, rows are independent. They may leave once their last states are in place.
  [[nodiscard]] bool are_done(Range rows, std::int64_t step, const StepSlots& slots) const {
    if (step == 0 || ((loop_.steps - step) & 1) != 0) return false;
    const std::int64_t row_bytes = sizes_[repeat_.states[0].bytes] / loop_.axes[0].extent;
    const auto* const flags = std::bit_cast<const std::byte*>(slots.address_after(repeat_.states[0], step));
    return std::memchr(flags + rows.begin * row_bytes, 1,
                       static_cast<std::size_t>((rows.end - rows.begin) * row_bytes)) == nullptr;
  }

  void sweep(std::int64_t row_block, std::int64_t column_block, StepSlots& slots, std::byte* scratch) const {
    const Range rows = base_of(0, row_block);
    const Range columns = base_of(1, column_block);
    const std::int64_t end = after(depth_ - 1, 0, rows).end + (depth_ - 1) * shape_.skew[0];
    const std::int64_t stride = shape_.front < loop_.axes[0].extent ? shape_.front : end - rows.begin;
    for (std::int64_t front = rows.begin; front < end; front += stride) {
      std::int64_t step = first_launch_ / loop_.launches_per_step;
      auto launch = static_cast<std::size_t>(first_launch_ % loop_.launches_per_step);
      for (std::int64_t done = 0; done < depth_; ++done) {
        const Range all = after(done, 0, rows);
        const std::int64_t lagging = front - done * shape_.skew[0];
        const Range window{std::max(all.begin, lagging), std::min(all.end, lagging + stride)};
        if (window.begin < window.end) {
          if (repeat_.has_condition && launch == 0 && are_done(window, step, slots)) break;
          slots.go_to(step);
          compute(launch, window, after(done, 1, columns), slots, scratch);
        }
        if (++launch < body_.size()) continue;
        launch = 0;
        ++step;
      }
    }
  }

  void compute(std::size_t launch, Range rows, Range columns, StepSlots& slots, std::byte* scratch) const {
    const std::vector<SizeId>& extents = body_[launch].window_extents;
    for_each_part(rows, loop_.axes[0].extent, sizes_[extents[0]], [&](std::int64_t row, std::int64_t height) {
      slots.set_window(0, row, height);
      const auto call = [&](std::int64_t column, std::int64_t width) {
        slots.set_window(1, column, width);
        functions_[launch](slots.data(), sizes_, scratch, 0, 1);
      };
      const std::int64_t extent = extents.size() > 1 ? sizes_[extents[1]] : 1;
      shape_.blocks[1] == 1 ? call(0, extent) : for_each_part(columns, loop_.axes[1].extent, extent, call);
    });
  }

  const Repeat& repeat_;
  std::span<const Launch> body_;
  const NestFunction* functions_;
  const std::uint64_t* arguments_;
  const std::int64_t* sizes_;
  int pool_size_;
  std::size_t scratch_bytes_ = 0;
  TiledLoop loop_;
  TimeTileShape shape_;
  std::int64_t first_launch_ = 0, depth_ = 1;
  unsigned wedges_ = 0;  ///< A bit for each axis.
};

}  // namespace

void run_in_time_tiles(const Plan& plan, std::size_t index, const std::uint64_t* arguments, const std::int64_t* sizes,
                       Runner runner) {
  Phase(plan, index, arguments, sizes, runner).run_all();
}

}  // namespace weft::runtime

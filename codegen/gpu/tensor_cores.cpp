#include "codegen/gpu/tensor_cores.hpp"

#include <algorithm>
#include <utility>

#include "codegen/gpu/find_attention.hpp"
#include "codegen/gpu/grid.hpp"
#include "codegen/gpu/product.hpp"
#include "codegen/gpu/product_axes.hpp"
#include "codegen/ir/gpu_limits.hpp"
#include "codegen/ir/strides.hpp"

namespace weft::codegen::gpu {
namespace {

/// A warp multiplies fastest with 64 by 64 sums, which fill half of its registers.
constexpr int warp_side = 64;
constexpr int most_slabs = 6;
/// Slabs beyond the third are only worth having while a multiprocessor still holds two blocks.
constexpr std::int64_t bytes_of_deep_pipeline = 96 << 10;

std::int64_t bound_on(const Stage& stage, int axis) {
  return axis != absent ? stage.axes[axis].extent.upper_bound().value_or(INT64_MAX) : 1;
}

/// A side of a tile, from `least` up to `most`.
int side_for(const Stage& stage, int axis, int least, int most) {
  return static_cast<int>(
      std::clamp<std::int64_t>(power_of_two_above(static_cast<double>(bound_on(stage, axis))), least, most));
}

ProductAxes attention_axes(const Stage& stage) {
  const Output& output = stage.outputs[0];
  ProductAxes axes{absent, absent, output.value, output.second};
  for (int axis = 0; axis < std::ssize(stage.axes); ++axis) {
    const std::vector<bool> varies = stage.body.dependents_of(stage.axes[axis].variable);
    if (varies[output.key]) continue;
    const bool is_column = !varies[output.query] && !varies[output.value] && bound_on(stage, axis) <= widest_head;
    int& role = varies[output.second] ? axes.columns : axes.rows;
    if ((is_column || !varies[output.second]) && length_of(stage, axis) > length_of(stage, role)) role = axis;
  }
  return axes;
}

/// The rows of a tile of attention: twice as many where a warp has the registers for their sums.
int attention_rows(const Stage& stage, const ProductAxes& axes) {
  const bool are_narrow =
      is_half(stage.body[stage.outputs[0].key].dtype) ||
      std::max<double>(length_of(stage, axes.columns), stage.reduced->inner->extent.estimate()) <= warp_side;
  return are_narrow ? 2 * warp_side : warp_side;
}

class CollectiveScheduler {
 public:
  CollectiveScheduler(Stage stage, const ProductAxes& axes, Staging& staging, SharedBudget room)
      : stage_(std::move(stage)), axes_(axes), staging_(staging), room_(room), block_{batch_loops(stage_, axes), {}} {}

  Block product() && {
    int tile_rows = side_for(stage_, axes_.rows, warp_side, 2 * warp_side);
    int tile_columns = side_for(stage_, axes_.columns, warp_side, 2 * warp_side);
    const auto slab_bytes = [&] {
      return bytes_of_slab(axes_.broadcast, tile_rows) + bytes_of_slab(axes_.vector, tile_columns);
    };
    while (2 * slab_bytes() > free_bytes(tile_rows, tile_columns) && std::max(tile_rows, tile_columns) > warp_side)
      (tile_columns >= tile_rows ? tile_columns : tile_rows) /= 2;
    const std::int64_t needed =
        ceil_divide(stage_.reduced->longest, slab_depth()).upper_bound().value_or(most_slabs) + 1;
    const std::int64_t slabs =
        std::min({free_bytes(tile_rows, tile_columns) / slab_bytes(), needed,
                  std::clamp<std::int64_t>(bytes_of_deep_pipeline / slab_bytes(), 3, most_slabs)});
    const Loop rows = cut(axes_.rows, tile_rows);
    const Loop columns = cut(axes_.columns, tile_columns);
    const Loop& depth = stage_.reduced->loop;
    const auto factor = [&](ValueId value, const Loop& lines, int length) {
      return factor_of(value, follows_depth(value, lines, depth), slabs, length, slab_depth());
    };
    return finish(TensorProduct{rows,
                                columns,
                                depth,
                                {factor(is_swapped_ ? output().second : output().value, rows, tile_rows),
                                 factor(is_swapped_ ? output().value : output().second, columns, tile_columns)},
                                tile_rows,
                                tile_columns});
  }

  Block attention() && {
    const bool are_halves = is_half(stage_.body[output().key].dtype);
    const int tile_rows = side_for(stage_, axes_.rows, warp_side, attention_rows(stage_, axes_));
    const int width = side_for(stage_, axes_.columns, 16, widest_head);
    const Loop depth = *stage_.reduced->inner;
    const auto length = static_cast<int>(std::max<std::int64_t>(power_of_two_above(depth.extent.estimate()), 16));
    const int slab_keys = std::max(width, length) <= warp_side   ? warp_side
                          : are_halves && tile_rows <= warp_side ? warp_side
                                                                 : warp_side / 2;
    const Loop rows = cut(axes_.rows, tile_rows);
    const Loop columns = cut(axes_.columns, widest_head);
    const Loop& keys = stage_.reduced->loop;
    // Multiply-adds read queries and keys along their depth, and values across theirs.
    return finish(Attention{
        rows, columns, keys, depth,
        factor_of(output().query, !are_halves || follows_depth(output().query, rows, depth), 1, tile_rows, length),
        factor_of(output().key, !are_halves || slab_keys < warp_side || follows_depth(output().key, keys, depth), 2,
                  slab_keys, length),
        factor_of(output().second,
                  are_halves && slab_keys == warp_side && follows_depth(output().second, columns, keys), 2, width,
                  slab_keys),
        output().value, tile_rows, slab_keys});
  }

 private:
  [[nodiscard]] const Output& output() const { return stage_.outputs[0]; }
  [[nodiscard]] int slab_depth() const {
    return TensorProduct::slab_bytes / size_of(stage_.body[output().value].dtype);
  }

  /// A bound on the bytes of one slab of a factor, whether or not it is stored transposed.
  [[nodiscard]] std::int64_t bytes_of_slab(ValueId value, int length) const {
    return std::int64_t{std::max(length * size_of(stage_.body[value].dtype), bytes_of_all_banks)} * slab_depth();
  }

  [[nodiscard]] std::int64_t free_bytes(int rows, int columns) const {
    const bool is_one_piece =
        block_.loops.empty() && bound_on(stage_, axes_.rows) <= rows && bound_on(stage_, axes_.columns) <= columns;
    return is_one_piece ? room_.over_result : room_.beside_result;
  }

  /// The loop over a tile's part of an axis.
  Loop cut(int axis, int length) {
    if (axis == absent) return make_loop(staging_.new_variable(), 1);
    const Loop& whole = stage_.axes[axis];
    if (bound_on(stage_, axis) <= length) return whole;
    const Variable piece = block_.loops.emplace_back(pieces_of(staging_.new_variable(), whole.extent, length)).variable;
    substitute(stage_, whole.variable, Index::variable(piece) * length + Index::variable(whole.variable));
    return piece_of(whole, piece, length);
  }

  /// Whether the loads of a factor take shorter steps along the summed axis than along its lines.
  [[nodiscard]] bool follows_depth(ValueId value, const Loop& lines, const Loop& depth) const {
    const std::vector<bool> is_needed = stage_.body.needed_by({value});
    double lead = 0;
    for (ValueId id = 0; id < stage_.body.size(); ++id) {
      if (!is_needed[id] || stage_.body[id].kind != Value::Kind::Load) continue;
      const auto step = [&](const Loop& loop) {
        return std::min(stride_bytes(stage_.body[id].access, loop.variable, staging_.arrays), sector_bytes);
      };
      if (step(lines) > 0 && step(depth) > 0) lead += step(lines) - step(depth);
    }
    return lead >= 0;
  }

  SlabbedFactor factor_of(ValueId value, bool is_along_depth, std::int64_t slabs, int lines, int depth) {
    const DType dtype = stage_.body[value].dtype;
    const int rows = is_along_depth ? lines : depth;
    const int row_length = std::max(is_along_depth ? depth : lines, bytes_of_all_banks / size_of(dtype));
    return {value, is_along_depth, add_scratch(staging_, dtype, {slabs, rows, row_length}, "holds slabs of a factor")};
  }

  template <class Method>
  Block finish(Method method) {
    block_.statements.emplace_back(Collective{std::move(method), stage_.body, output().access});
    return std::move(block_);
  }

  Stage stage_;
  ProductAxes axes_;
  Staging& staging_;
  SharedBudget room_;
  Block block_;
  bool is_swapped_ = axes_.broadcast != output().value;
};

CollectiveTile tile_of(const Stage& stage, const ProductAxes& axes, int rows, int columns, std::int64_t bytes) {
  std::vector<std::int64_t> extents(stage.axes.size(), 1);
  if (axes.rows != absent) extents[axes.rows] = rows;
  if (axes.columns != absent) extents[axes.columns] = columns;
  return {std::move(extents), bytes};
}

}  // namespace

CollectiveTile collective_tile(const Stage& stage, const runtime::Target& target) {
  if (stage.reduced->inner) {
    const ProductAxes axes = attention_axes(stage);
    const int rows = attention_rows(stage, axes);
    const bool fills_gpu =
        iterations_of(stage.axes).estimate() / length_of(stage, axes.columns) / rows >= ample_blocks(target);
    return tile_of(stage, axes, fills_gpu ? rows : warp_side, widest_head, bytes_of_deep_pipeline);
  }
  const ProductAxes axes = find_product_axes(stage, target);
  const auto tiles_of = [&](int rows, int columns) {
    const double lines = length_of(stage, axes.rows) * length_of(stage, axes.columns);
    return iterations_of(stage.axes).estimate() / lines * std::ceil(length_of(stage, axes.rows) / rows) *
           std::ceil(length_of(stage, axes.columns) / columns);
  };
  constexpr std::int64_t two_small_slabs = 64 << 10;
  const int side = tiles_of(2 * warp_side, 2 * warp_side) >= 0.75 * target.cores ? 2 * warp_side : warp_side;
  return tile_of(stage, axes, side, side, two_small_slabs);
}

Block schedule_collective(const Stage& stage, Staging& staging, const runtime::Target& target, SharedBudget room) {
  if (stage.reduced->inner) return CollectiveScheduler(stage, attention_axes(stage), staging, room).attention();
  return CollectiveScheduler(stage, find_product_axes(stage, target), staging, room).product();
}

}  // namespace weft::codegen::gpu

#include "codegen/stages/matrix_product.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace weft::codegen {

ProductAxes find_product_axes(const Stage& stage, const runtime::Target& target) {
  const ValueId a = stage.outputs[0].value;
  const ValueId b = stage.outputs[0].second;
  // The rows are the longest axis along which only `a` varies, and the columns the same for `b`.
  ProductAxes axes{absent, absent, a, b};
  const auto length_of = [&](int axis) { return axis != absent ? typical_length(stage.axes[axis]) : 1; };
  const auto step_of = [&](int axis) {
    const std::optional<Index> stride = stage.outputs[0].access.offset.stride(stage.axes[axis].variable);
    return stride ? std::abs(stride->estimate()) : INFINITY;
  };
  // Of two axes that both fill the patches, the one that is nearer to contiguous is better.
  const auto is_better = [&](int axis, int other) {
    constexpr double long_axis = 32;
    if (target.is_gpu() || std::min(length_of(axis), length_of(other)) < long_axis)
      return length_of(axis) > length_of(other);
    return step_of(axis) < step_of(other);
  };
  for (int axis = 0; axis < std::ssize(stage.axes); ++axis) {
    const Variable variable = stage.axes[axis].variable;
    const std::vector<bool> varies = stage.body.dependents_of(variable);
    if ((varies[a] && varies[b]) || stage.reduced->loop.extent.depends_on(variable)) continue;
    int& role = varies[a] ? axes.rows : axes.columns;
    if (is_better(axis, role)) role = axis;
  }
  // The lanes run along the axis that is contiguous in the result, unless that would leave most of them idle.
  const auto swap_roles = [&] { axes = {axes.columns, axes.rows, axes.vector, axes.broadcast}; };
  if (axes.rows != absent && (axes.columns == absent || step_of(axes.rows) < step_of(axes.columns))) swap_roles();
  const double lanes = lanes_of_product(stage, target);
  if (length_of(axes.columns) < lanes / 2 && length_of(axes.rows) >= lanes) swap_roles();
  return axes;
}

std::vector<Loop> batch_loops(const Stage& stage, const ProductAxes& axes) {
  std::vector<Loop> loops;
  for (int axis = 0; axis < std::ssize(stage.axes); ++axis) {
    if (axis != axes.rows && axis != axes.columns) loops.push_back(stage.axes[axis]);
  }
  return loops;
}

ProductTile product_tile(const Stage& stage, const ProductAxes& axes, const runtime::Target& target) {
  const std::int64_t lanes = lanes_of_product(stage, target);
  const std::int64_t columns = block_row_bytes / size_of(dtype_of_product(stage));
  // With few rows the vector factor streams from memory, which long runs do best.
  if (axes.rows == absent || typical_length(stage.axes[axes.rows]) <= fewest_rows_to_copy_for)
    return {{16, 16, 1, 0}, {8 * lanes, 8 * columns, 8 * lanes, 0}};
  return {{48, 264, 6, 12}, {4 * lanes, columns, 4 * lanes, 8}};
}

}  // namespace weft::codegen

#include "codegen/gpu/product_axes.hpp"

#include <cmath>
#include <optional>

namespace weft::codegen::gpu {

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
  for (int axis = 0; axis < std::ssize(stage.axes); ++axis) {
    const Variable variable = stage.axes[axis].variable;
    const std::vector<bool> varies = stage.body.dependents_of(variable);
    if ((varies[a] && varies[b]) || stage.reduced->loop.extent.depends_on(variable)) continue;
    int& role = varies[a] ? axes.rows : axes.columns;
    if (length_of(axis) > length_of(role)) role = axis;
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

}  // namespace weft::codegen::gpu

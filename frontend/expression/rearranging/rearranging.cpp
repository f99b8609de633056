#include <algorithm>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/rearranging.hpp>

#include "frontend/expression/along_axis.hpp"

namespace weft::detail {

NodeRef swap_axes(const Argument& x, std::int64_t first, std::int64_t second) {
  const Shape& shape = x.layout->shape;
  const std::size_t one = runtime::resolve_axis("swapaxes", first, shape);
  const std::size_t other = runtime::resolve_axis("swapaxes", second, shape);
  runtime::IndexMap map = whole_map(shape);
  std::swap(map.shape[one], map.shape[other]);
  std::swap(map.axes[one], map.axes[other]);
  return runtime::remap(x, map);
}

NodeRef roll_axes(const Argument& x, const Shifts& shifts, const Axes& axes) {
  if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1) {
    throw ShapeError(fmt::format("roll: shifts {} and axes {} differ in number", to_string(shifts), to_string(axes)));
  }
  const Shape& shape = x.layout->shape;
  runtime::IndexMap map = whole_map(shape);
  for (std::size_t i = 0; i < (axes.size() == 1 ? shifts.size() : axes.size()); ++i) {
    const std::size_t axis = runtime::resolve_axis("roll", axes[axes.size() == 1 ? 0 : i], shape);
    const std::int64_t shift = shifts[shifts.size() == 1 ? 0 : i];
    const std::int64_t extent = std::max<std::int64_t>(shape[axis], 1);
    const std::int64_t start = periodic_start(shift, extent);
    runtime::AxisMap& read = map.axes[axis];
    // As in NumPy, the shifts of an axis that is named again add up.
    read.start =
        read.edge == runtime::Edge::Wrap ? periodic_start(read.start % extent - extent + start, extent) : start;
    read.edge = runtime::Edge::Wrap;
  }
  return runtime::remap(x, map);
}

NodeRef roll_flat(const Argument& x, std::int64_t shift) {
  NodeRef rolled = roll_axes(flattened(x), shift, 0);
  return x.layout->shape.size() == 1 ? std::move(rolled) : reshape_node(rolled, x.layout->shape);
}

}  // namespace weft::detail

// The operations on axes, each as an index map.

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>

#include "graph/index_map.hpp"

namespace weft::detail {
namespace {

using runtime::IndexMap;
using runtime::remap;

bool names(const Axes& axes, std::size_t axis) { return std::ranges::count(axes, static_cast<std::int64_t>(axis)) > 0; }

Axes resolve(std::string_view caller, const Axes& axes, const Shape& shape) {
  return runtime::resolve_axes(caller, axes, shape, shape.size());
}

}  // namespace

NodeRef permute_axes(const Argument& x, const Axes* order) {
  const Shape& shape = x.layout->shape;
  IndexMap map;
  if (order == nullptr) {
    for (std::size_t axis = shape.size(); axis-- > 0;) map.keep(shape, axis);
  } else if (order->size() == shape.size()) {
    for (const std::int64_t axis : resolve("permute_dims", *order, shape))
      map.keep(shape, static_cast<std::size_t>(axis));
  } else {
    throw ShapeError(
        fmt::format("permute_dims: axes {} must name each axis of shape {} once", to_string(*order), to_string(shape)));
  }
  return remap(x, map);
}

NodeRef swap_last_axes(const Argument& x) {
  if (x.layout->shape.size() < 2) {
    throw ShapeError(fmt::format("matrix_transpose: shape {} has fewer than two axes", to_string(x.layout->shape)));
  }
  return move_axes(x, -1, -2);
}

NodeRef move_axes(const Argument& x, const Axes& source, const Axes& destination) {
  const Shape& shape = x.layout->shape;
  if (source.size() != destination.size()) {
    throw ShapeError(fmt::format("moveaxis: axes {} and {} of shape {} differ in number", to_string(source),
                                 to_string(destination), to_string(shape)));
  }
  const Axes from = resolve("moveaxis", source, shape);
  const Axes to = resolve("moveaxis", destination, shape);
  IndexMap map;
  std::size_t unmoved = 0;
  for (std::size_t position = 0; position < shape.size(); ++position) {
    if (const auto* const moved = std::ranges::find(to, static_cast<std::int64_t>(position)); moved != to.end()) {
      map.keep(shape, static_cast<std::size_t>(from[moved - to.begin()]));
    } else {
      while (names(from, unmoved)) ++unmoved;
      map.keep(shape, unmoved++);
    }
  }
  return remap(x, map);
}

NodeRef flip_axes(const Argument& x, const Axes* axes) {
  const Shape& shape = x.layout->shape;
  const Axes flipped = axes != nullptr ? resolve("flip", *axes, shape) : Axes();
  IndexMap map;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    map.keep(shape, axis);
    if (axes != nullptr && !names(flipped, axis)) continue;
    map.axes[axis].step = -1;
    map.axes[axis].start = std::max<std::int64_t>(shape[axis] - 1, 0);
  }
  return remap(x, map);
}

NodeRef insert_axes(const Argument& x, const Axes& axes) {
  const Shape& shape = x.layout->shape;
  const std::size_t rank = shape.size() + axes.size();
  const Axes inserted = runtime::resolve_axes("expand_dims", axes, shape, rank);
  IndexMap map;
  for (std::size_t position = 0, axis = 0; position < rank; ++position) {
    if (names(inserted, position)) {
      map.shape.push_back(1);
    } else {
      map.keep(shape, axis++);
    }
  }
  return remap(x, map);
}

NodeRef squeeze_axes(const Argument& x, const Axes* axes) {
  const Shape& shape = x.layout->shape;
  const Axes removed = axes != nullptr ? resolve("squeeze", *axes, shape) : Axes();
  IndexMap map;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes != nullptr ? !names(removed, axis) : shape[axis] != 1) {
      map.keep(shape, axis);
    } else if (shape[axis] != 1) {
      throw ShapeError(fmt::format("squeeze: axis {} of shape {} does not have extent 1", axis, to_string(shape)));
    }
  }
  return remap(x, map);
}

NodeRef broadcast_node(const Argument& x, const Shape& shape) {
  const Shape& input = x.layout->shape;
  if (!runtime::broadcasts_to(input, shape)) {
    throw ShapeError(fmt::format("broadcast_to: cannot broadcast {} to {}", to_string(input), to_string(shape)));
  }
  IndexMap map{shape, {}};
  for (std::size_t axis = 0, position = shape.size() - input.size(); axis < input.size(); ++axis, ++position) {
    if (input[axis] == shape[position]) map.axes[axis].axis = static_cast<std::int64_t>(position);
  }
  return remap(x, map);
}

}  // namespace weft::detail

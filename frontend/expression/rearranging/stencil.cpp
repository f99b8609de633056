#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/stencil.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"

namespace weft::detail {
namespace {

using runtime::Edge;

/// An entry of a list that has one for each axis, or one for all.
std::int64_t entry_for(const Shape& list, std::size_t axis) { return list[list.size() == 1 ? 0 : axis]; }

/// Checks the widths as well.
Shape padded_shape(const Shape& shape, const PadWidths& widths) {
  if (widths.before.size() != shape.size() && widths.before.size() != 1) {
    throw ShapeError(fmt::format("pad: {} pairs of widths do not fit shape {}; give one for each axis, or one for all",
                                 widths.before.size(), to_string(shape)));
  }
  Shape padded = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (const std::int64_t width : {entry_for(widths.before, axis), entry_for(widths.after, axis)}) {
      if (width < 0) {
        throw ShapeError(
            fmt::format("pad: the width {} on axis {} of shape {} is negative", width, axis, to_string(shape)));
      }
      padded[axis] = add_extents("pad", padded[axis], width);
    }
  }
  return padded;
}

Edge edge_for(PadMode mode, std::int64_t extent) {
  if (mode == PadMode::wrap) return Edge::Wrap;
  if (mode == PadMode::edge || (mode == PadMode::reflect && extent == 1)) return Edge::Nearest;
  static_cast<void>(add_extents("pad", extent, extent));  // The period.
  return mode == PadMode::symmetric ? Edge::Symmetric : Edge::Reflect;
}

Axes window_axes(const Shape& shape, const Shape& window, const Axes* given) {
  Axes axes = given != nullptr ? runtime::resolve_axes("sliding_window", *given, shape, shape.size()) : Axes();
  while (given == nullptr && axes.size() < shape.size()) axes.push_back(static_cast<std::int64_t>(axes.size()));
  if (window.size() != axes.size()) {
    throw ShapeError(fmt::format("sliding_window: the window {} needs one extent for each of the axes {} of shape {}",
                                 to_string(window), to_string(axes), to_string(shape)));
  }
  return axes;
}

void check_distances(const char* name, const Shape& distances, const Shape& window) {
  if ((distances.size() != 1 && distances.size() != window.size()) ||
      std::ranges::any_of(distances, [](std::int64_t distance) { return distance < 1; })) {
    throw ShapeError(
        fmt::format("sliding_window: the {} {} must be positive, with one for all the axes of the window {} or one "
                    "for each",
                    name, to_string(distances), to_string(window)));
  }
}

NodeRef end_piece(const NodeRef& x, std::size_t axis, const Filler& end) {
  NodeRef values = end.as(x->dtype, "diff");
  return values->layout->shape.empty() ? slab_beside(x, axis, 1, values) : std::move(values);
}

NodeRef with_ends(const NodeRef& x, std::size_t axis, const DiffOptions& options) {
  if (options.prepend == nullptr && options.append == nullptr) return x;
  std::vector<NodeRef> pieces = {x};
  if (options.prepend != nullptr) pieces.insert(pieces.begin(), end_piece(x, axis, *options.prepend));
  if (options.append != nullptr) pieces.push_back(end_piece(x, axis, *options.append));
  return join("diff", pieces, axis);
}

/// `op` of each element and the one before it, that many times over.
NodeRef combine_neighbours(Op op, NodeRef x, std::size_t axis, std::int64_t times) {
  // Each time adds two slices and an op. Building up to the limit would take most of a gigabyte.
  if (std::min(times, x->layout->shape[axis]) > runtime::max_nodes / 2) runtime::throw_node_limit();
  for (; times > 0 && x->layout->shape[axis] > 0; --times) {
    const std::int64_t count = x->layout->shape[axis] - 1;
    x = compose(op, {slice_axis(x, axis, 1, count), slice_axis(x, axis, 0, count)});
  }
  return x;
}

}  // namespace

NodeRef pad_with_mode(const Argument& x, const PadWidths& widths, PadMode mode) {
  if (mode == PadMode::constant) return pad_with_value(x, widths, Filler(false));
  const Shape& shape = x.layout->shape;
  runtime::IndexMap map = whole_map(shape);
  map.shape = padded_shape(shape, widths);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (map.shape[axis] == shape[axis]) continue;
    if (shape[axis] == 0) {
      throw ShapeError(
          fmt::format("pad: axis {} of shape {} is empty, so only a constant can extend it", axis, to_string(shape)));
    }
    map.axes[axis].edge = edge_for(mode, shape[axis]);
    map.axes[axis].start = entry_for(widths.before, axis);
  }
  return runtime::remap(x, map);
}

NodeRef pad_with_value(const Argument& x, const PadWidths& widths, const Filler& value) {
  const Shape& shape = x.layout->shape;
  const Shape padded = padded_shape(shape, widths);
  const NodeRef border = value.as(x.dtype(), "pad");
  if (!border->layout->shape.empty()) {
    throw ShapeError(fmt::format("pad: the value has shape {}, not ()", to_string(border->layout->shape)));
  }
  NodeRef result = to_node(x);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (padded[axis] == shape[axis]) continue;
    result = pad_axis(result, axis, entry_for(widths.before, axis), entry_for(widths.after, axis), border);
  }
  return result;
}

NodeRef window_node(const Argument& x, const Shape& window, const Axes* axes, const Step& step,
                    const Dilation& dilation) {
  const Shape& shape = x.layout->shape;
  const Axes sliding = window_axes(shape, window, axes);
  check_distances("steps", step.values, window);
  check_distances("dilations", dilation.values, window);
  runtime::IndexMap map = whole_map(shape);
  Shape thinning;  // A view steps along only one of an axis and its window, so a second view may be needed.
  for (std::size_t i = 0; i < window.size(); ++i) {
    const auto axis = static_cast<std::size_t>(sliding[i]);
    const std::int64_t gap = window[i] > 1 ? entry_for(dilation.values, i) : 1;
    if (window[i] < 0 || window[i] > shape[axis] || (window[i] > 1 && gap > (shape[axis] - 1) / (window[i] - 1))) {
      throw ShapeError(fmt::format("sliding_window: the window {}{} does not fit axis {} of shape {}",
                                   to_string(window), gap > 1 ? fmt::format(", dilated by {},", gap) : "", axis,
                                   to_string(shape)));
    }
    const std::int64_t span = (window[i] - 1) * gap + 1;
    // A step that is never taken may be large enough to overflow a stride.
    const std::int64_t distance = std::min(entry_for(step.values, i), shape[axis] + 1);
    map.shape[axis] = (shape[axis] - span) / distance + 1;
    const bool steps_within = gap > 1 && distance == 1;
    const std::int64_t own = std::ssize(map.shape);
    map.axes[axis] = {.axis = steps_within ? own : sliding[i],
                      .step = steps_within ? gap : distance,
                      .start = 0,
                      .window = static_cast<std::int32_t>(steps_within ? sliding[i] : own)};
    map.shape.push_back(steps_within ? window[i] : span);
    thinning.push_back(steps_within ? 1 : gap);
  }
  NodeRef windows = runtime::remap(x, map);
  if (std::ranges::count(thinning, 1) == std::ssize(thinning)) return windows;
  map = whole_map(map.shape);
  for (std::size_t i = 0; i < window.size(); ++i) {
    if (thinning[i] == 1) continue;
    map.axes[shape.size() + i].step = thinning[i];
    map.axes[shape.size() + i].start = 0;
    map.shape[shape.size() + i] = window[i];
  }
  return runtime::remap(windows, map);
}

NodeRef diff_node(const Argument& x, std::int64_t axis, const DiffOptions& options) {
  const std::size_t position = runtime::resolve_axis("diff", axis, x.layout->shape);
  if (options.order < 0) throw ShapeError(fmt::format("diff: the order {} is negative", options.order));
  const Op difference = x.dtype() == DType::Bool ? Op::NotEqual : Op::Subtract;
  return combine_neighbours(difference, with_ends(to_node(x), position, options), position, options.order);
}

MaskedNodes diff_node(const MaskedNodes& x, std::int64_t axis, const DiffOptions& options) {
  NodeRef values = diff_node(x.values, axis, options);
  const std::size_t position = runtime::resolve_axis("diff", axis, x.mask->layout->shape);
  const auto length = [&](const Filler* end) {
    return end != nullptr ? end_piece(x.values, position, *end)->layout->shape[position] : 0;
  };
  const NodeRef mask =
      pad_axis(x.mask, position, length(options.prepend), length(options.append), zero_of(DType::Bool));
  return {std::move(values), combine_neighbours(Op::LogicalOr, mask, position, options.order)};
}

}  // namespace weft::detail

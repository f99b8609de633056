#include "frontend/gradient/stored_window.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "core/storage/overlap.hpp"
#include "frontend/expression/sorting/sorting.hpp"

namespace weft::autodiff {
namespace {

using detail::Layout;
using runtime::record_of;

Axes by_stride(const Layout& layout, Axes axes) {
  std::ranges::stable_sort(axes, std::greater(), [&](std::int64_t axis) { return std::abs(layout.strides[axis]); });
  return axes;
}

Axes long_axes(const Layout& layout) {
  Axes axes;
  for (std::int64_t axis = 0; axis < std::ssize(layout.shape); ++axis) {
    if (layout.shape[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

Strides origin_of(std::size_t rank) {
  Strides origin;
  while (origin.size() < rank) origin.push_back(0);
  return origin;
}

/// The index of the element at an offset, if there is one.
std::optional<Strides> index_at(const Layout& layout, std::int64_t offset) {
  Strides index = origin_of(layout.shape.size());
  std::int64_t rest = offset - record_of(layout).lowest;
  if (rest < 0) return std::nullopt;
  for (const std::int64_t axis : by_stride(layout, long_axes(layout))) {
    const std::int64_t steps = rest / std::abs(layout.strides[axis]);
    if (steps >= layout.shape[axis]) return std::nullopt;
    rest %= std::abs(layout.strides[axis]);
    index[axis] = layout.strides[axis] > 0 ? steps : layout.shape[axis] - 1 - steps;
  }
  return rest == 0 ? std::optional(index) : std::nullopt;
}

bool stays_within(const AxisPlacement& read, const Shape& window, std::int64_t extent) {
  std::int64_t lowest = read.start;
  std::int64_t highest = read.start;
  for (const auto& [axis, step] : read.walks) (step < 0 ? lowest : highest) += step * (window[axis] - 1);
  return lowest >= 0 && highest < extent;
}

/// One step along each axis of the window shows how it moves through the input. That holds for all the steps, unless
/// they run off an axis of the input, as after a reshape that merges axes.
std::optional<Placement> placement_by_axes(const Layout& window, std::int64_t offset, const Layout& input) {
  const std::optional<Strides> first = index_at(input, offset);
  if (!first) return std::nullopt;
  Placement placement;
  for (const std::int64_t start : *first) placement.push_back({start});
  for (const std::int64_t walked : long_axes(window)) {
    const std::optional<Strides> next = index_at(input, offset + window.strides[walked]);
    if (!next) return std::nullopt;
    for (std::size_t axis = 0; axis < placement.size(); ++axis) {
      if (const std::int64_t step = (*next)[axis] - (*first)[axis]) placement[axis].walks.push_back({walked, step});
    }
  }
  for (std::size_t axis = 0; axis < placement.size(); ++axis) {
    if (!stays_within(placement[axis], window.shape, input.shape[axis])) return std::nullopt;
  }
  return placement;
}

/// The cotangent of the memory from the input's lowest element to its highest, as a vector.
NodeRef place_in_memory(const NodeRef& cotangent, const Layout& window, std::int64_t offset, const Layout& input) {
  const std::int64_t span = record_of(input).highest - record_of(input).lowest + 1;
  AxisPlacement read{offset - record_of(input).lowest};
  for (const std::int64_t axis : long_axes(window)) {
    if (window.strides[axis] != 0) read.walks.push_back({axis, window.strides[axis]});
  }
  auto [values, origin] = place(cotangent, {read}, span);
  const std::int64_t first = std::max<std::int64_t>(origin[0], 0);
  const std::int64_t end = std::min(origin[0] + shape_of(values)[0], span);
  if (end - first < shape_of(values)[0]) values = detail::slice_axis(values, 0, first - origin[0], end - first);
  return padded(values, 0, first, span - end);
}

NodeRef elements_of(const NodeRef& memory, const Layout& input) {
  if (input.is_contiguous) return detail::reshape_node(memory, input.shape);
  NodeRef offsets;
  for (std::size_t axis = 0; axis < input.shape.size(); ++axis)
    offsets = plus(offsets, compose(Op::Multiply, {positions_along(input.shape, axis), input.strides[axis]}));
  return detail::read_at(memory, compose(Op::Subtract, {offsets, record_of(input).lowest}));
}

}  // namespace

bool reads_from(const Node& window, const Node& input) {
  return window.dtype == input.dtype && record_of(window).is_detached == record_of(input).is_detached &&
         runtime::AddressRange(window).meets(runtime::AddressRange(input)) &&
         runtime::overlap_of(window, input) != runtime::Overlap::None;
}

Piece place_window(const NodeRef& cotangent, const Node& window, const Node& input) {
  const Layout& layout = *input.layout;
  const std::int64_t offset = offset_from(input, window);
  if (offset == 0 && runtime::same_layout(*window.layout, layout)) return {cotangent, origin_of(layout.shape.size())};
  if (std::optional<Placement> placement = placement_by_axes(*window.layout, offset, layout))
    return place(cotangent, std::move(*placement), layout.shape);
  return {elements_of(place_in_memory(cotangent, *window.layout, offset, layout), layout),
          origin_of(layout.shape.size())};
}

CompactWindow compact(const Node& window, std::uint64_t droppable) {
  const Layout& layout = *window.layout;
  Axes kept;
  for (std::int64_t axis = 0; axis < std::ssize(layout.shape); ++axis) {
    if (layout.strides[axis] != 0 || (droppable >> axis & 1) == 0) kept.push_back(axis);
  }
  kept = by_stride(layout, kept);
  Shape shape;
  Strides strides;
  for (const std::int64_t axis : kept) {
    shape.push_back(layout.shape[axis]);
    strides.push_back(layout.strides[axis]);
  }
  return {runtime::window_on(window, runtime::strided_layout(shape, strides), 0), kept};
}

std::int64_t offset_from(const Node& base, const Node& window) {
  return static_cast<std::int64_t>(runtime::address_of(window) - runtime::address_of(base)) / size_of(base.dtype);
}

}  // namespace weft::autodiff

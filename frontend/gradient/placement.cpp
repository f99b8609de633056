#include "frontend/gradient/placement.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "frontend/expression/products/contract.hpp"

namespace weft::gradient {
namespace {

using detail::add_up;
using detail::slice_axis;
using runtime::Edge;
using runtime::IndexMap;
using Walk = AxisPlacement::Walk;

/// `x` with `count` axes from `axis` replaced by others that hold as many elements.
NodeRef regrouped(const NodeRef& x, std::size_t axis, std::size_t count, const Shape& extents) {
  std::vector<std::int64_t> shape(shape_of(x).begin(), shape_of(x).end());
  const auto first = shape.begin() + static_cast<std::ptrdiff_t>(axis);
  shape.insert(shape.erase(first, first + static_cast<std::ptrdiff_t>(count)), extents.begin(), extents.end());
  return detail::reshape_node(x, shape);
}

/// Replaces the axes `axis` and `axis + 1` by one, whose position p has the sum of the elements with i + j = p.
NodeRef sum_of_shifts(NodeRef x, std::size_t axis) {
  if (shape_of(x)[axis] < shape_of(x)[axis + 1]) x = detail::move_axes(x, axis, axis + 1);
  const std::int64_t reach = shape_of(x)[axis + 1] - 1;
  IndexMap map = detail::whole_map(shape_of(x));
  map.shape[axis] += reach;
  map.axes[axis].start = 0;
  map.axes[axis].window = static_cast<std::int32_t>(axis + 1);
  map.axes[axis + 1].start = reach;
  map.axes[axis + 1].step = -1;
  return add_up(runtime::remap(padded(x, axis, reach, reach), map), axis + 1);
}

/// The same for i * step + j = p. With j written as q * step + r, only q overlaps i.
NodeRef overlap_add(NodeRef x, std::size_t axis, std::int64_t step) {
  if (step == 1) return sum_of_shifts(std::move(x), axis);
  const std::int64_t count = shape_of(x)[axis];
  const std::int64_t width = shape_of(x)[axis + 1];
  const std::int64_t overlaps = (width + step - 1) / step;
  x = padded(x, axis + 1, 0, overlaps * step - width);
  if (overlaps > 1) x = sum_of_shifts(regrouped(x, axis + 1, 1, {overlaps, step}), axis);
  x = regrouped(x, axis, 2, shape_of(x)[axis] * step);
  return width % step == 0 ? std::move(x) : slice_axis(x, axis, 0, (count - 1) * step + width);
}

/// Puts zeros between the elements, which end up `step` apart.
NodeRef spaced(NodeRef x, std::size_t axis, std::int64_t step) {
  if (step == 1 || shape_of(x)[axis] == 1) return x;
  return overlap_add(detail::insert_axes(x, axis + 1), axis, step);
}

/// Joins the axes of `x` from `axis`, one for each walk, into one of step 1. The longest step comes first.
NodeRef join_walks(NodeRef x, std::size_t axis, const std::vector<Walk>& walks) {
  std::int64_t step = walks.back().step;
  for (std::size_t outer = walks.size() - 1; outer-- > 0;) {
    const std::int64_t common = std::gcd(walks[outer].step, step);
    x = overlap_add(spaced(std::move(x), axis + outer + 1, step / common), axis + outer, walks[outer].step / common);
    step = common;
  }
  return spaced(std::move(x), axis, step);
}

/// Adds up the elements that are a period apart, where the first lies `start` before 0.
NodeRef fold_period(NodeRef x, std::size_t axis, std::int64_t start, std::int64_t period) {
  const std::int64_t length = shape_of(x)[axis];
  const std::int64_t turns = (length + period - 1) / period;
  x = padded(x, axis, 0, turns * period - length);
  if (turns > 1) x = add_up(regrouped(x, axis, 1, {turns, period}), axis);
  IndexMap map = detail::whole_map(shape_of(x));
  map.axes[axis].edge = Edge::Wrap;
  map.axes[axis].start = detail::periodic_start(-start, period);
  return runtime::remap(x, map);
}

NodeRef fold_mirror(const NodeRef& x, std::size_t axis, std::int64_t start, std::int64_t extent, std::int64_t skipped) {
  const std::int64_t mirrored = extent - 2 * skipped;
  const NodeRef period = fold_period(x, axis, start, extent + mirrored);
  return plus(slice_axis(period, axis, 0, extent),
              padded(flipped(slice_axis(period, axis, extent, mirrored), axis), axis, skipped, skipped));
}

NodeRef fold_ends(const NodeRef& x, std::size_t axis, std::int64_t before, std::int64_t extent) {
  const auto total_of = [&](std::int64_t first, std::int64_t count) {
    return detail::insert_axes(add_up(slice_axis(x, axis, first, count), axis), axis);
  };
  const NodeRef front = padded(total_of(0, before), axis, 0, extent - 1);
  const NodeRef back = padded(total_of(before + extent, shape_of(x)[axis] - before - extent), axis, extent - 1, 0);
  return plus(plus(slice_axis(x, axis, before, extent), front), back);
}

NodeRef fold_edge(const NodeRef& x, std::size_t axis, const AxisPlacement& read, std::int64_t extent) {
  if (read.edge == Edge::Nearest) return fold_ends(x, axis, read.start, extent);
  if (read.edge == Edge::Wrap) return fold_period(x, axis, read.start, extent);
  return fold_mirror(x, axis, read.start, extent, read.edge == Edge::Reflect ? 1 : 0);
}

/// Sums over the axes along which the view repeats its input, and renumbers the others.
NodeRef sum_repeats(NodeRef x, Placement& placement) {
  std::array<bool, max_rank> is_walked{};
  for (const AxisPlacement& read : placement) {
    for (const Walk& walk : read.walks) is_walked[walk.axis] = true;
  }
  Axes summed;
  for (std::size_t axis = 0; axis < shape_of(x).size(); ++axis) {
    if (!is_walked[axis] && shape_of(x)[axis] != 1) summed.push_back(static_cast<std::int64_t>(axis));
  }
  for (AxisPlacement& read : placement) {
    for (Walk& walk : read.walks) walk.axis -= std::ranges::lower_bound(summed, walk.axis) - summed.begin();
  }
  return add_up(std::move(x), summed);
}

bool is_identity(const IndexMap& map, const Shape& input) {
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (std::cmp_not_equal(map.axes[axis].axis, axis) || map.axes[axis].step != 1) return false;
  }
  return map.shape == input;
}

/// Gives `x` one axis for each walk, in order and with a positive step. Where two walks share an axis, as on a
/// diagonal, each gets its own, and `x` is zero unless they agree.
NodeRef one_axis_per_walk(const NodeRef& x, Placement& placement) {
  IndexMap map;
  std::vector<std::pair<std::size_t, Walk>> twins;
  for (AxisPlacement& read : placement) {
    std::ranges::stable_sort(read.walks, std::greater(), [](const Walk& walk) { return std::abs(walk.step); });
    for (Walk& walk : read.walks) {
      const std::int64_t last = shape_of(x)[walk.axis] - 1;
      if (runtime::AxisMap& own = map.axes[walk.axis]; own.axis != runtime::AxisMap::absent) {
        twins.emplace_back(map.shape.size(), walk);
      } else {
        own.axis = std::ssize(map.shape);
        if (walk.step < 0) own = {.axis = own.axis, .step = -1, .start = last};
      }
      map.shape.push_back(last + 1);
      if (walk.step < 0) read.start += walk.step * last;
      walk.step = std::abs(walk.step);
    }
    if (read.walks.empty()) {
      read.walks.push_back({0, 1});
      map.shape.push_back(1);
    }
  }
  NodeRef result = is_identity(map, shape_of(x)) ? x : runtime::remap(x, map);
  for (const auto& [axis, walk] : twins) {
    const runtime::AxisMap& first = map.axes[walk.axis];
    const NodeRef own = positions_along(map.shape, axis);
    const NodeRef other = positions_along(map.shape, static_cast<std::size_t>(first.axis));
    const bool is_opposed = (walk.step < 0) != (first.step < 0);
    result = chain(result, compose(Op::Equal, {is_opposed ? flipped(own, 0) : own, other}));
  }
  return result;
}

}  // namespace

Placement placement_of(const IndexMap& map, std::size_t rank) {
  Placement placement;
  for (const runtime::AxisMap& read : std::span(map.axes).first(rank)) {
    AxisPlacement& added = placement.emplace_back(AxisPlacement{std::max<std::int64_t>(read.start, 0), {}, read.edge});
    if (read.axis != runtime::AxisMap::absent) added.walks.push_back({read.axis, read.step});
    if (read.window != runtime::AxisMap::absent) added.walks.push_back({read.window, 1});
  }
  return placement;
}

Piece place(NodeRef cotangent, Placement placement, const Shape& input) {
  Piece piece{one_axis_per_walk(sum_repeats(std::move(cotangent), placement), placement), {}};
  for (std::size_t axis = 0; axis < placement.size(); ++axis) {
    const AxisPlacement& read = placement[axis];
    piece.values = read.edge == Edge::None ? join_walks(std::move(piece.values), axis, read.walks)
                                           : fold_edge(piece.values, axis, read, input[axis]);
    piece.origin.push_back(read.edge == Edge::None ? read.start : 0);
  }
  return piece;
}

}  // namespace weft::gradient

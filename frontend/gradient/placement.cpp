#include "frontend/gradient/placement.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "frontend/expression/products/contract.hpp"
#include "frontend/expression/windows/overlap_add.hpp"
#include "frontend/gradient/window_rule.hpp"
#include "graph/kinds.hpp"

namespace weft::autodiff {
namespace {

using detail::add_up;
using detail::regrouped;
using detail::slice_axis;
using runtime::Edge;
using runtime::IndexMap;
using Walk = AxisPlacement::Walk;

NodeRef join_walks(NodeRef x, std::size_t axis, const std::vector<Walk>& walks) {
  std::vector<std::int64_t> steps(walks.size());
  std::ranges::transform(walks, steps.begin(), &Walk::step);
  const NodeRef zero = constant(x->dtype, 0);
  return detail::overlap_add(std::move(x), axis, steps, zero);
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

/// Where one axis of the input is read backwards along another's window, as when shifted rows are added up, each
/// element is read once. Its cotangent is then a window too.
NodeRef unsheared(NodeRef x, Placement& placement) {
  for (AxisPlacement& sliding : placement) {
    if (sliding.walks.size() != 2 || sliding.walks[0].step != 1 || sliding.walks[1].step != 1) continue;
    const std::int64_t along = sliding.walks[0].axis, across = sliding.walks[1].axis;
    const auto walks_of = [&](std::int64_t axis) {
      std::ptrdiff_t count = 0;
      for (const AxisPlacement& read : placement) count += std::ranges::count(read.walks, axis, &Walk::axis);
      return count;
    };
    const auto opposed = std::ranges::find_if(placement, [&](const AxisPlacement& read) {
      return read.walks.size() == 1 && read.walks[0].axis == across && read.walks[0].step == -1;
    });
    if (opposed == placement.end() || walks_of(along) != 1 || walks_of(across) != 2) continue;
    const std::int64_t reach = shape_of(x)[across] - 1;
    IndexMap map = detail::whole_map(shape_of(x));
    map.shape[along] += reach;
    map.axes[along].start = 0;
    map.axes[along].window = static_cast<std::int32_t>(across);
    map.axes[across].start = reach;
    map.axes[across].step = -1;
    x = runtime::remap(padded(x, static_cast<std::size_t>(along), reach, reach), map);
    sliding.walks.pop_back();
    *opposed = {opposed->start - reach, {{across, 1}}};
  }
  return x;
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

std::uint64_t repeated_axes(const Node& node) {
  const detail::Layout& layout = *node.layout;
  std::uint64_t axes = 0;
  if (runtime::is_stored(node)) {
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis)
      axes |= std::uint64_t{layout.strides[axis] == 0} << axis;
  } else if (runtime::record_of(node).kind == runtime::NodeKind::View) {
    axes = (std::uint64_t{1} << layout.shape.size()) - 1;
    for (const AxisPlacement& read :
         placement_of(runtime::map_of(node), runtime::record_of(node).inputs()[0]->layout->shape.size())) {
      for (const AxisPlacement::Walk& walk : read.walks) axes &= ~(std::uint64_t{1} << walk.axis);
    }
  }
  return axes;
}

Piece place(NodeRef cotangent, Placement placement, const Shape& input) {
  if (std::optional<Piece> piece = place_product(cotangent, placement)) return std::move(*piece);
  Piece piece{one_axis_per_walk(unsheared(sum_repeats(std::move(cotangent), placement), placement), placement), {}};
  for (std::size_t axis = 0; axis < placement.size(); ++axis) {
    const AxisPlacement& read = placement[axis];
    piece.values = read.edge == Edge::None ? join_walks(std::move(piece.values), axis, read.walks)
                                           : fold_edge(piece.values, axis, read, input[axis]);
    piece.origin.push_back(read.edge == Edge::None ? read.start : 0);
  }
  return piece;
}

}  // namespace weft::autodiff

#include "frontend/gradient/window_rule.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "frontend/expression/windows/overlap_add.hpp"
#include "graph/kinds.hpp"

namespace weft::autodiff {
namespace {

using detail::Labelled;
using detail::Labels;
using runtime::AxisMap;
using runtime::NodeKind;
using runtime::record_of;

/// A node as a contraction.
struct Contraction {
  std::array<Labelled, 2> factors;
  Labels axes;  ///< The node's.
  std::int64_t unused_label;
};

Labelled without_axes(const Node& factor, std::uint64_t dropped) {
  const Shape& shape = factor.layout->shape;
  runtime::IndexMap map;
  Labels labels;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    map.axes[axis].start = 0;
    if ((dropped >> axis & 1) != 0) continue;
    map.keep(shape, axis);
    labels.push_back(static_cast<std::int64_t>(axis));
  }
  return {runtime::remap(NodeRef::share(&factor), map), labels};
}

Contraction factors_of(const runtime::NodeRecord& dot, int summed) {
  const std::uint64_t first = repeated_axes(*dot.inputs()[0]) & ~(std::uint64_t{1} << summed);
  const std::uint64_t second = repeated_axes(*dot.inputs()[1]) & ~(std::uint64_t{1} << summed) & ~first;
  const std::int64_t rank = std::ssize(dot.inputs()[0]->layout->shape);
  Contraction found{{without_axes(*dot.inputs()[0], first), without_axes(*dot.inputs()[1], second)}, {}, rank};
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (axis != summed) found.axes.push_back(axis);
  }
  return found;
}

bool permute(Contraction& contraction, const runtime::IndexMap& map) {
  const Labels before = contraction.axes;
  if (map.shape.size() != before.size()) return false;
  std::uint64_t walked = 0;
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    const AxisMap& read = map.axes[axis];
    if (read.axis == AxisMap::absent || read.start != AxisMap::absent || (walked >> read.axis & 1) != 0) return false;
    walked |= std::uint64_t{1} << read.axis;
    contraction.axes[read.axis] = before[axis];
  }
  return true;
}

/// The reverse of what `contract` does to the axes that it sums.
bool split_last_axis(Contraction& contraction, const Shape& from, const Shape& to) {
  if (from.empty() || to.size() < from.size() || !std::equal(from.begin(), from.end() - 1, to.begin())) return false;
  const Shape extents = std::span(to.begin(), to.end()).subspan(from.size() - 1);
  const std::int64_t label = contraction.axes.back();
  Labels added;
  while (added.size() + 1 < extents.size()) added.push_back(contraction.unused_label++);
  contraction.axes = joined(contraction.axes, added);
  for (Labelled& factor : contraction.factors) {
    if (!factor.labels.contains(label)) continue;
    factor.node = detail::regrouped(factor.node, factor.labels.position_of(label), 1, extents);
    Labels labels;
    for (const std::int64_t own : factor.labels) labels = joined(joined(labels, own), own == label ? added : Labels());
    factor.labels = labels;
  }
  return true;
}

std::optional<Contraction> as_contraction(const Node& node, int levels = 3) {
  const runtime::NodeRecord& record = record_of(node);
  if (record.kind == NodeKind::Reduce) {
    const auto reduce = runtime::attributes_of<kind::Reduce>(record);
    if (reduce.reducer != runtime::Reducer::Dot || record.inputs()[0]->layout->size == 0) return std::nullopt;
    return factors_of(record, reduce.axis);
  }
  if (levels == 0 || (record.kind != NodeKind::View && record.kind != NodeKind::Reshape)) return std::nullopt;
  const Node& input = *record.inputs()[0];
  std::optional<Contraction> found = as_contraction(input, levels - 1);
  const bool follows =
      found && (record.kind == NodeKind::View ? permute(*found, runtime::map_of(node))
                                              : split_last_axis(*found, input.layout->shape, node.layout->shape));
  return follows ? found : std::nullopt;
}

}  // namespace

std::optional<Piece> place_product(const NodeRef& cotangent, const Placement& placement) {
  const auto slides_along = [](const AxisPlacement& read) { return read.walks.size() == 2; };
  const Shape& windows = shape_of(cotangent);
  const auto overlaps = [&](const AxisPlacement& read) {
    if (!slides_along(read)) return false;
    const auto [inner, outer] = std::ranges::minmax(read.walks, {}, &AxisPlacement::Walk::step);
    return outer.step < inner.step * windows[inner.axis];
  };
  if (std::ranges::none_of(placement, overlaps)) return std::nullopt;
  std::optional<Contraction> contraction = as_contraction(*cotangent);
  if (!contraction) return std::nullopt;
  auto& [values, weights] = contraction->factors;
  const auto is_only_in = [](const Labelled& own, const Labelled& other, std::int64_t label) {
    return own.labels.contains(label) && !other.labels.contains(label);
  };
  std::vector<detail::Slide> slides;
  Labels result, walked;
  Shape shape;
  Strides origin;
  for (const AxisPlacement& read : placement) {
    if (read.edge != runtime::Edge::None || read.walks.size() > 2) return std::nullopt;
    std::int64_t extent = 1;
    for (const auto& [axis, step] : read.walks) {
      if (step < 1 || (step > 1 && !slides_along(read)) || walked.contains(contraction->axes[axis]))
        return std::nullopt;
      walked.push_back(contraction->axes[axis]);
      extent += (windows[axis] - 1) * step;
    }
    shape.push_back(extent);
    origin.push_back(read.start);
    if (read.walks.size() == 1) result.push_back(walked.back());
    if (!slides_along(read)) continue;
    auto [position, tap] = std::pair(read.walks[0], read.walks[1]);
    // The longer of the first two axes tells which factor has the positions.
    if (slides.empty() && windows[position.axis] < windows[tap.axis]) std::swap(position, tap);
    if (slides.empty() && !values.labels.contains(contraction->axes[position.axis])) std::swap(values, weights);
    if (!values.labels.contains(contraction->axes[position.axis])) std::swap(position, tap);
    slides.push_back({contraction->axes[position.axis], contraction->axes[tap.axis], position.step, tap.step});
    if (!is_only_in(values, weights, slides.back().position) || !is_only_in(weights, values, slides.back().tap))
      return std::nullopt;
    result.push_back(slides.back().position);
  }
  for (const std::int64_t label : without(contraction->axes, walked)) {
    if (windows[contraction->axes.position_of(label)] != 1) return std::nullopt;
    result = joined(label, result);
  }
  const NodeRef sums = detail::spread_product(values, weights, result, slides, constant(cotangent->dtype, 0));
  return Piece{shape_of(sums) == shape ? sums : detail::reshape_node(sums, shape), origin};
}

bool has_no_gaps(const AxisPlacement& read, const Shape& windows) {
  const auto fills = [&](const AxisPlacement::Walk& inner, const AxisPlacement::Walk& outer) {
    return inner.step == 1 && outer.step >= 1 && outer.step <= windows[inner.axis];
  };
  return read.walks.size() < 2 || fills(read.walks[0], read.walks[1]) || fills(read.walks[1], read.walks[0]);
}

}  // namespace weft::autodiff

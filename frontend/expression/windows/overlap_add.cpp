#include "frontend/expression/windows/overlap_add.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/windows/geometry.hpp"

namespace weft::detail {
namespace {

NodeRef padded(const NodeRef& x, std::size_t axis, std::int64_t before, std::int64_t after, const NodeRef& zero) {
  return before == 0 && after == 0 ? x : pad_axis(x, axis, before, after, zero);
}

/// Replaces the axes `axis` and `axis + 1` by one, whose position p has the sum of the elements with i + j = p.
NodeRef sum_of_shifts(NodeRef x, std::size_t axis, const NodeRef& zero) {
  if (x->layout->shape[axis] < x->layout->shape[axis + 1]) x = move_axes(x, axis, axis + 1);
  const std::int64_t reach = x->layout->shape[axis + 1] - 1;
  runtime::IndexMap map = whole_map(x->layout->shape);
  map.shape[axis] += reach;
  map.axes[axis].start = 0;
  map.axes[axis].window = static_cast<std::int32_t>(axis + 1);
  map.axes[axis + 1].start = reach;
  map.axes[axis + 1].step = -1;
  return add_up(runtime::remap(padded(x, axis, reach, reach, zero), map), axis + 1);
}

/// The same for i * step + j = p. With j written as q * step + r, only q overlaps i.
NodeRef add_pair(NodeRef x, std::size_t axis, std::int64_t step, const NodeRef& zero) {
  if (step == 1) return sum_of_shifts(std::move(x), axis, zero);
  const std::int64_t count = x->layout->shape[axis];
  const std::int64_t width = x->layout->shape[axis + 1];
  const std::int64_t overlaps = (width + step - 1) / step;
  x = padded(x, axis + 1, 0, overlaps * step - width, zero);
  if (overlaps > 1) x = sum_of_shifts(regrouped(x, axis + 1, 1, {overlaps, step}), axis, zero);
  x = regrouped(x, axis, 2, x->layout->shape[axis] * step);
  return width % step == 0 ? std::move(x) : slice_axis(x, axis, 0, (count - 1) * step + width);
}

/// Puts zeros between the elements, which end up `step` apart.
NodeRef spaced(NodeRef x, std::size_t axis, std::int64_t step, const NodeRef& zero) {
  if (step == 1 || x->layout->shape[axis] == 1) return x;
  return add_pair(insert_axes(x, axis + 1), axis, step, zero);
}

/// With steps of 1 it is a convolution with the flipped weights, which adds nothing up afterwards.
NodeRef as_convolution(const Labelled& values, Labelled weights, const Labels& result, std::span<const Slide> slides,
                       const NodeRef& zero) {
  Geometry geometry;
  Labels labels = values.labels;
  Axes flipped;
  for (const Slide& slide : slides) {
    const std::size_t tap = weights.labels.position_of(slide.tap);
    WindowAxis along{
        values.labels.position_of(slide.position), weights.node->layout->shape[tap], 1, slide.dilation, 0, 0};
    along.before = along.after = along.span() - 1;
    geometry.push_back(along);
    labels.push_back(slide.tap);
    flipped.push_back(static_cast<std::int64_t>(tap));
  }
  weights.node = flip_axes(weights.node, &flipped);
  return contract(weights, {windows_in(padded_for(values.node, geometry, zero), geometry), labels}, result);
}

}  // namespace

NodeRef overlap_add(NodeRef x, std::size_t axis, std::span<const std::int64_t> steps, const NodeRef& zero) {
  std::int64_t step = steps.back();
  for (std::size_t outer = steps.size() - 1; outer-- > 0;) {
    const std::int64_t common = std::gcd(steps[outer], step);
    x = add_pair(spaced(std::move(x), axis + outer + 1, step / common, zero), axis + outer, steps[outer] / common,
                 zero);
    step = common;
  }
  return spaced(std::move(x), axis, step, zero);
}

NodeRef spread_product(const Labelled& values, const Labelled& weights, const Labels& result,
                       std::span<const Slide> slides, const NodeRef& zero) {
  // Its padding would be most of the work if the windows were much longer than the values.
  const auto is_convolution = [&](const Slide& slide) {
    const std::int64_t taps = weights.node->layout->shape[weights.labels.position_of(slide.tap)];
    return slide.step == 1 &&
           taps - 1 <= values.node->layout->shape[values.labels.position_of(slide.position)] / slide.dilation;
  };
  if (std::ranges::all_of(slides, is_convolution)) return as_convolution(values, weights, result, slides, zero);
  // The product keeps the result's last axis last, so that both run along the same one.
  Labels taps;
  for (const Slide& slide : slides) taps.push_back(slide.tap);
  Labels stored, paired;
  for (const std::int64_t label : result) {
    const auto slide = std::ranges::find(slides, label, &Slide::position);
    if (result.back() == slides.back().position ? slide == slides.begin() : label == result.back())
      stored = joined(stored, taps);
    stored.push_back(label);
    paired = joined(paired, slide == slides.end()            ? Labels{label}
                            : slide->step >= slide->dilation ? Labels{label, slide->tap}
                                                             : Labels{slide->tap, label});
  }
  NodeRef sums = reorder({contract(values, weights, stored), stored}, paired);
  for (const Slide& slide : slides) {
    const std::int64_t steps[] = {std::max(slide.step, slide.dilation), std::min(slide.step, slide.dilation)};
    sums = overlap_add(std::move(sums), result.position_of(slide.position), steps, zero);
  }
  return sums;
}

}  // namespace weft::detail

// The gradients of views, gathers and scatters.

#include <algorithm>
#include <optional>
#include <utility>

#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/gradient/backward_step.hpp"

namespace weft::autodiff {
namespace {

using runtime::AxisMap;
using runtime::IndexMap;
using runtime::Update;

/// The indexed axis, if a gather takes just one element from each whole line along it.
std::optional<std::size_t> axis_of_single_picks(const IndexMap& map, const Shape& source) {
  std::optional<std::size_t> indexed;
  std::int64_t lines = 1;
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    const AxisMap& read = map.axes[axis];
    if (read.is_indexed ? indexed.has_value() : read.start != AxisMap::absent) return std::nullopt;
    if (read.is_indexed) indexed = axis;
    if (!read.is_indexed) lines *= source[axis];
  }
  return lines == runtime::row_major_layout(map.shape)->size ? indexed : std::nullopt;
}

/// Which of a scatter's values no later one replaces.
NodeRef survivors(const Shape& base, const IndexMap& map, std::span<const NodeRef> indices) {
  const NodeRef order = detail::reshape_node(detail::make_iota(runtime::row_major_layout(map.shape)->size), map.shape);
  const NodeRef last = make_scatter(Update::Set, stretched(detail::zero_of(DType::Int64), base), map, indices, order);
  return compose(Op::Equal, {make_gather(last, map, indices), order});
}

}  // namespace

std::vector<NodeRef> BackwardStep::inputs_from(std::size_t first) const {
  std::vector<NodeRef> nodes;
  for (std::size_t number = first; number < term.inputs.size(); ++number) nodes.push_back(input(number));
  return nodes;
}

void pass_through_view(const BackwardStep& step, Cotangent& total) {
  const Shape& input = shape_of(step.input(0));
  total.add(place(step.cotangent, placement_of(runtime::map_of(*step.term.node), input.size()), input));
}

void pass_through_gather(const BackwardStep& step, Cotangent& total) {
  const IndexMap map = runtime::map_of(*step.term.node);
  const Shape& source = shape_of(step.input(0));
  if (step.term.inputs.size() == 1) return pass_through_view(step, total);
  const std::optional<std::size_t> axis = axis_of_single_picks(map, source);
  if (!axis) return total.add_at(map, step.inputs_from(1), step.cotangent);
  // Comparing positions fuses, as a scatter would not.
  const auto by_line = [&](NodeRef x) {
    return place(stretched(std::move(x), map.shape), placement_of(map, source.size()), source).values;
  };
  const DType narrow = source[*axis] <= INT32_MAX ? DType::Int32 : DType::Int64;
  const NodeRef is_picked =
      compose(Op::Equal, {convert(positions_along(source, *axis), narrow), convert(by_line(step.input(1)), narrow)});
  total.add(chain(by_line(step.cotangent), is_picked));
}

NodeRef scatter_cotangent(const BackwardStep& step, std::size_t input) {
  const IndexMap map = runtime::map_of(*step.term.node);
  const std::vector<NodeRef> indices = step.inputs_from(2);
  const bool adds = static_cast<Update>(step.term.record().words().back()) == Update::Add;
  if (input == 0) {
    return adds ? step.cotangent
                : make_scatter(Update::Set, step.cotangent, map, indices, constant(step.cotangent->dtype, 0));
  }
  NodeRef picked = make_gather(step.cotangent, map, indices);
  if (adds || indices.empty()) return picked;
  return chain(picked, survivors(shape_of(step.cotangent), map, indices));
}

}  // namespace weft::autodiff

#include "codegen/fusion/position.hpp"

#include <algorithm>

namespace weft::codegen {
namespace {

using graph::absent;

/// The start of a slice is not known, but the shapes leave it only so much room.
Index start_of(const graph::AxisRead& read, graph::Dim input_extent, graph::Dim extent) {
  if (input_extent.is_symbol || extent.is_symbol || read.step.is_symbol) return Index::argument(read.start, 0, -1);
  const std::int64_t reach = (extent.value - 1) * read.step.value;
  return Index::argument(read.start, std::max<std::int64_t>(-reach, 0),
                         input_extent.value - 1 - std::max<std::int64_t>(reach, 0));
}

Position through_view(const SizedGraph& sized, const graph::Node& view, const Position& position) {
  const graph::Dims& input = sized.graph[view.inputs[0]].shape;
  Position mapped;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const graph::AxisRead& read = view.reads[axis];
    Index index = read.offset;
    if (read.axis != absent) index += position[read.axis] * sized.index_of(read.step);
    if (read.start != absent)
      index += start_of(read, input[axis], read.axis != absent ? view.shape[read.axis] : graph::Dim{1});
    mapped.push_back(index);
  }
  return mapped;
}

/// Each remainder is written as a difference of two quotients. Where the input is contiguous, its offset then cancels
/// down to the flat index, with no division left.
Position through_reshape(const SizedGraph& sized, const graph::Node& reshape, const Position& position) {
  const std::vector<Index> input = sized.extents_of(sized.graph[reshape.inputs[0]].shape);
  Position mapped(input.size());
  graph::AxisGroup done;
  for (const graph::AxisGroup& group : reshape.groups) {
    Index flat;
    for (std::size_t axis = done.outputs; axis < done.outputs + group.outputs; ++axis) {
      flat = flat * sized.index_of(reshape.shape[axis]) + position[axis];
    }
    Index inner_size = 1;
    for (std::size_t axis = done.inputs + group.inputs; axis-- > done.inputs;) {
      mapped[axis] = flat / inner_size;
      inner_size *= input[axis];
      if (axis > done.inputs) mapped[axis] = mapped[axis] - flat / inner_size * input[axis];
    }
    done = {done.inputs + group.inputs, done.outputs + group.outputs};
  }
  return mapped;
}

}  // namespace

Position input_position(const SizedGraph& sized, const graph::Node& node, const Position& position) {
  return node.kind == graph::NodeKind::View ? through_view(sized, node, position)
                                            : through_reshape(sized, node, position);
}

}  // namespace weft::codegen

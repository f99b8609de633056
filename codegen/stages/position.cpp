#include "codegen/stages/position.hpp"

#include <algorithm>

namespace weft::codegen {
namespace {

using graph::absent;

/// The start of a slice is not known, but the shapes leave it only so much room.
Index start_of(const graph::AxisRead& read, graph::Dim input_extent, const graph::Dims& domain) {
  const graph::Dim extent = read.axis != absent ? domain[read.axis] : graph::Dim{1};
  const graph::Dim window = read.window != absent ? domain[read.window] : graph::Dim{1};
  if (read.edge != graph::Edge::None || input_extent.is_symbol || extent.is_symbol || window.is_symbol ||
      read.step.is_symbol)
    return Index::argument(read.start, 0, -1);
  const std::int64_t reach = (extent.value - 1) * read.step.value;
  return Index::argument(read.start, std::max<std::int64_t>(-reach, 0),
                         input_extent.value - window.value - std::max<std::int64_t>(reach, 0));
}

Index within(const Index& extent, graph::Edge edge, const Index& start, const Index& steps) {
  const auto mirrored = [&](const Index& period, const Index& twice_the_mirror) {
    const Index phase = (start + steps) % period;
    return min(phase, twice_the_mirror - phase);
  };
  if (edge != graph::Edge::None && extent == 1) return 0;
  switch (edge) {
    case graph::Edge::None: return start + steps;
    case graph::Edge::Nearest: return min(max(steps - start, 0), extent - 1);
    case graph::Edge::Reflect: return mirrored(extent * 2 - 2, extent * 2 - 2);
    case graph::Edge::Symmetric: return mirrored(extent * 2, extent * 2 - 1);
    case graph::Edge::Wrap: break;
  }
  return (start + steps) % extent;
}

Position through_view(const SizedGraph& sized, const graph::Node& view, const Position& position,
                      std::span<const Index> gathered) {
  const graph::Dims& input = sized.graph[view.inputs[0]].shape;
  Position mapped;
  auto next_gathered = gathered.begin();
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const graph::AxisRead& read = view.reads()[axis];
    Index steps = read.offset;
    if (read.axis != absent) steps += position[read.axis] * sized.index_of(read.step);
    if (read.window != absent) steps += position[read.window];
    const Index start = read.start != absent ? start_of(read, input[axis], domain_of(sized.graph, view)) : 0;
    mapped.push_back(read.is_indexed ? *next_gathered++ : within(sized.index_of(input[axis]), read.edge, start, steps));
  }
  return mapped;
}

/// Each remainder is written as a difference of two quotients. Where the input is contiguous, its offset then cancels
/// down to the flat index, with no division left.
Position through_reshape(const SizedGraph& sized, const graph::Node& reshape, const Position& position) {
  const std::vector<Index> input = sized.extents_of(sized.graph[reshape.inputs[0]].shape);
  Position mapped(input.size());
  graph::AxisGroup done;
  for (const graph::AxisGroup& group : reshape.as<kind::Reshape>().groups) {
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

Position input_position(const SizedGraph& sized, const graph::Node& node, const Position& position,
                        std::span<const Index> gathered) {
  return node.kind() == graph::NodeKind::Reshape ? through_reshape(sized, node, position)
                                                 : through_view(sized, node, position, gathered);
}

Position varying_part(const NodeFacts& facts, Position position) {
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    if ((facts.varying_axes >> axis & 1) == 0) position[axis] = 0;
  }
  return position;
}

std::vector<Index> gathered_positions(const SizedGraph& sized, const std::vector<NodeFacts>& facts,
                                      const graph::Node& node, const Position& position) {
  const std::vector<Index> domain = sized.extents_of(domain_of(sized.graph, node));
  std::vector<Index> gathered;
  for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
    if (!node.reads()[axis].is_indexed) continue;
    const graph::NodeId indices = indices_of(node)[gathered.size()];
    Index place;
    for (std::size_t walked = 0; const Index& index : varying_part(facts[indices], position))
      place = place * domain[walked++] + index;
    gathered.push_back(Index::gathered(indices, place, sized.index_of(sized.graph[node.inputs[0]].shape[axis])));
  }
  return gathered;
}

std::vector<Index> piece_starts(const SizedGraph& sized, const graph::Node& concat) {
  std::vector<Index> starts(1);
  for (const graph::NodeId piece : concat.inputs)
    starts.push_back(starts.back() + sized.index_of(sized.graph[piece].shape[concat.axis()]));
  return starts;
}

Position piece_position(const SizedGraph& sized, const graph::Node& concat, std::size_t piece, Position position) {
  const std::vector<Index> starts = piece_starts(sized, concat);
  const Index last = starts[piece + 1] - starts[piece] - 1;
  Index& index = position[concat.axis()];
  index = index - starts[piece];
  if (piece > 0) index = max(index, 0);
  if (piece + 1 < concat.inputs.size()) index = min(index, last);
  if (last == 0) index = 0;
  return position;
}

}  // namespace weft::codegen

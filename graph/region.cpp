#include "graph/region.hpp"

#include <algorithm>

namespace weft::graph {
namespace {

/// A region is copied at each node, so a very long chain of views would take quadratic time.
constexpr std::size_t most_cuts = 8;
constexpr double guessed_extent = 1024;

double estimate(Dim extent) { return extent.is_symbol ? guessed_extent : static_cast<double>(extent.value); }

int first_of_tie(const Region& region, int axis) {
  return region[axis].tied_to != absent ? region[axis].tied_to : axis;
}

/// For each axis of a reshape's input, the axis of the result that equals it, if there is one.
std::vector<int> kept_axes(const Node& reshape) {
  std::vector<int> axes;
  std::size_t output = 0;
  for (const AxisGroup& group : reshape.as<kind::Reshape>().groups) {
    axes.insert(axes.end(), group.inputs, group.inputs == 1 && group.outputs == 1 ? static_cast<int>(output) : absent);
    output += group.outputs;
  }
  return axes;
}

/// Whether the node can be computed at some positions of an axis without the others.
bool can_cut(const Node& node, int axis) {
  switch (node.kind()) {
    case NodeKind::Elementwise:
    case NodeKind::Reduce:
    case NodeKind::Gather: return true;
    case NodeKind::View:
      return std::ranges::all_of(node.reads(), [](const AxisRead& read) { return read.window == absent; });
    case NodeKind::Scan:
    case NodeKind::Concat: return axis != node.axis();
    case NodeKind::Reshape: return std::ranges::count(kept_axes(node), axis) > 0;
    case NodeKind::Load:
    case NodeKind::Scalar:
    case NodeKind::Constant:
    case NodeKind::Iota:
    case NodeKind::Scatter:
    case NodeKind::Loop:
    case NodeKind::Call: break;
  }
  return false;
}

/// The region of an input, each of whose axes follows the given axis of the node, or else is needed whole.
Region follow(const Region& region, const std::vector<int>& axes) {
  Region followed(axes.size());
  std::vector<int> first_follower(region.size(), absent);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis] == absent) continue;
    int& first = first_follower[first_of_tie(region, axes[axis])];
    followed[axis] = {region[axes[axis]].cuts, first};
    if (first == absent) first = static_cast<int>(axis);
  }
  return followed;
}

Region region_read(const Node& view, const Region& region, std::size_t rank) {
  if (std::ranges::any_of(view.reads(), [](const AxisRead& read) { return read.window != absent; }))
    return Region(rank);
  std::vector<int> axes;
  for (const AxisRead& read : view.reads()) axes.push_back(read.is_indexed ? absent : read.axis);
  Region input = follow(region, axes);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const AxisRead& read = view.reads()[axis];
    if (read.start == absent || read.is_indexed) continue;
    input[axis].cuts.insert(input[axis].cuts.begin(), {read, read.axis != absent ? view.shape[read.axis] : Dim{1}});
  }
  return input;
}

}  // namespace

bool is_whole(const Region& region) { return std::ranges::count(region, RegionAxis{}) == std::ssize(region); }

Dims shape_within(Dims shape, const Region& region) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!region[axis].cuts.empty()) shape[axis] = region[axis].cuts.back().extent;
    if (region[axis].tied_to != absent) shape[axis] = {1};
  }
  return shape;
}

double share_of(const Dims& shape, const Region& region) {
  const Dims part = shape_within(shape, region);
  double share = 1;
  bool may_be_short = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!part[axis].is_symbol) share *= estimate(part[axis]) / estimate(shape[axis]);
    if (!part[axis].is_symbol || region[axis].cuts.empty()) continue;
    // The other edges are there to pad. Printing reads both ends of an axis by wrapping around.
    const Edge edge = region[axis].cuts.back().read.edge;
    may_be_short |= edge == Edge::None || edge == Edge::Wrap;
  }
  return may_be_short ? share / 2 : share;
}

RegionSteps steps_to(const Node& node, const Region& region) {
  RegionSteps steps{Region(region.size()), Region(region.size())};
  const auto is_free = [&](int axis) { return can_cut(node, axis) && region[axis].cuts.size() < most_cuts; };
  bool ties_are_free = true;
  for (int axis = 0; axis < std::ssize(region); ++axis) {
    (is_free(axis) ? steps.computed : steps.rest)[axis].cuts = region[axis].cuts;
    if (region[axis].tied_to != absent) ties_are_free &= is_free(axis) && is_free(region[axis].tied_to);
  }
  for (std::size_t axis = 0; axis < region.size(); ++axis)
    (ties_are_free ? steps.computed : steps.rest)[axis].tied_to = region[axis].tied_to;
  return steps;
}

Region region_of_input(const Graph& graph, const Node& node, const Region& region, std::size_t number) {
  const std::size_t rank = graph[node.inputs[number]].shape.size();
  if ((node.kind() == NodeKind::View || node.kind() == NodeKind::Gather) && number == 0)
    return region_read(node, region, rank);
  if (rank == 0 || is_whole(region)) return Region(rank);
  if (node.kind() == NodeKind::Reshape) return follow(region, kept_axes(node));
  if (node.kind() != NodeKind::Reduce) return region;
  std::vector<int> axes(rank, absent);
  for (int axis = 0; axis < std::ssize(region); ++axis) axes[axis < node.axis() ? axis : axis + 1] = axis;
  return follow(region, axes);
}

std::vector<AxisRead> reads_within(const Node& node, const Region& region) {
  std::vector<AxisRead> reads;
  for (const AxisRead& read : node.reads()) {
    const int axis = read.axis == absent || read.is_indexed ? absent : first_of_tie(region, read.axis);
    // A diagonal has been taken already, and left its later axes with extent 1.
    const bool is_tied = std::ranges::count(reads, axis, &AxisRead::axis) > 0;
    reads.push_back(read.is_indexed || read.is_dropped() ? read : AxisRead{.axis = is_tied ? absent : axis});
  }
  return reads;
}

}  // namespace weft::graph

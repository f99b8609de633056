#include "codegen/fusion/local_axis.hpp"

#include <utility>

#include "codegen/stages/position.hpp"

namespace weft::codegen {
namespace {

using graph::Node;
using graph::NodeId;
using graph::NodeKind;
using Kind = runtime::Move::Kind;

/// How a node reads an axis of one input.
struct Reading {
  int axis = absent;  ///< Its own that follows it, if one does.
  Kind kind = Kind::Slice;
  graph::Slot start = absent;
  Index a{}, b{};
};

Reading through_view(const SizedGraph& sized, const Node& node, int axis) {
  const graph::AxisRead& read = node.reads()[axis];
  if (read.is_indexed || read.axis == absent || read.step != graph::Dim{1}) return {};
  if (read.edge == graph::Edge::None) {
    return {read.axis, Kind::Slice, read.start, read.offset,
            read.window != absent ? sized.index_of(node.shape[read.window]) - 1 : 0};
  }
  if (read.window != absent || read.offset != 0) return {};
  const Kind kind = read.edge == graph::Edge::Nearest ? Kind::Clamp
                    : read.edge == graph::Edge::Wrap  ? Kind::Wrap
                                                      : Kind::Mirror;
  return {read.axis, kind, read.start, sized.index_of(sized.graph[node.inputs[0]].shape[axis]),
          sized.index_of(node.shape[read.axis])};
}

Reading through_reshape(const Node& node, int axis) {
  graph::AxisGroup done;
  for (const graph::AxisGroup& group : node.as<kind::Reshape>().groups) {
    if (std::cmp_equal(done.inputs, axis) && group.inputs == 1 && group.outputs == 1)
      return {static_cast<int>(done.outputs)};
    done = {done.inputs + group.inputs, done.outputs + group.outputs};
  }
  return {};
}

Reading into_box(const Node& scatter, int axis) {
  for (int own = 0; const graph::AxisRead& read : scatter.reads()) {
    if (read.axis == axis) return {own, Kind::Update, read.start};
    ++own;
  }
  return {};
}

Reading reading_of(const SizedGraph& sized, const Node& node, std::size_t input, int axis, bool is_inlined) {
  switch (node.kind()) {
    case NodeKind::Elementwise: return {axis};
    case NodeKind::View:
    case NodeKind::Gather: return input == 0 ? through_view(sized, node, axis) : Reading{axis};
    case NodeKind::Reshape: return through_reshape(node, axis);
    case NodeKind::Scatter: return !is_inlined ? Reading() : input == 0 ? Reading{axis} : into_box(node, axis);
    case NodeKind::Concat:
      return {axis, Kind::Slice, absent, axis == node.axis() ? piece_starts(sized, node)[input] * -1 : 0};
    case NodeKind::Scan: return {axis != node.axis() ? axis : absent};
    case NodeKind::Reduce:
      if (axis == node.axis()) return {};
      return {axis < node.axis() || node.as<kind::Reduce>().part == graph::ReducePart::Blocks ? axis : axis - 1};
    case NodeKind::Load:
    case NodeKind::Scalar:
    case NodeKind::Constant:
    case NodeKind::Iota:
    case NodeKind::Call:
    case NodeKind::Loop: break;
  }
  return {};
}

}  // namespace

std::optional<FollowedAxis> follow_axis(const SizedGraph& sized, std::vector<int> axes,
                                        const std::set<NodeId>& inlined_scatters) {
  std::vector<int> numbers(axes.size(), absent);
  LocalAxis local;
  for (int count = 0, id = 0; id < sized.graph.size(); ++id) {
    const Node& node = sized.graph[id];
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const NodeId input = node.inputs[i];
      if (axes[input] == absent) continue;
      const Reading read = reading_of(sized, node, i, axes[input], inlined_scatters.contains(id));
      if (read.axis == absent || (axes[id] != absent && axes[id] != read.axis)) return std::nullopt;
      axes[id] = read.axis;
      local.described.moves.push_back({count, numbers[input], read.kind, read.start});
      local.sizes_of_moves.emplace_back(read.a, read.b);
    }
    if (axes[id] != absent) numbers[id] = count++;
  }
  return FollowedAxis{std::move(axes), std::move(numbers), std::move(local)};
}

}  // namespace weft::codegen

#include "codegen/gpu/node_in_loops.hpp"

#include <algorithm>
#include <utility>

namespace weft::codegen::gpu {

using graph::absent;
using graph::NodeKind;
using graph::Op;

NodeInLoops LoopTracer::with_loops(graph::NodeId node, std::vector<int> loops) const {
  loops.resize(graph_[node].shape.size());
  for (std::size_t axis = 0; axis < loops.size(); ++axis) {
    if (graph_[node].shape[axis] == graph::Dim{1}) loops[axis] = absent;
  }
  return {node, std::move(loops)};
}

NodeInLoops LoopTracer::whole(graph::NodeId node, int skipped) const {
  std::vector<int> loops;
  for (int axis = 0; axis < std::ssize(graph_[node].shape); ++axis) loops.push_back(axis < skipped ? axis : axis + 1);
  return with_loops(node, std::move(loops));
}

NodeInLoops LoopTracer::input(const NodeInLoops& seen, std::size_t number, int reduced) const {
  const graph::Node& node = (*this)[seen];
  std::vector<int> loops = seen.loops;
  if (node.kind() == NodeKind::Reduce) loops.insert(loops.begin() + node.axis(), reduced);
  return with_loops(node.inputs[number], std::move(loops));
}

std::optional<NodeInLoops> LoopTracer::under(const NodeInLoops& seen) const {
  const graph::Node& node = (*this)[seen];
  if (is_op(seen, Op::Detach) || is_op(seen, Op::Positive) ||
      (is_op(seen, Op::Cast) && is_float(node.dtype) && is_float(graph_[node.inputs[0]].dtype)))
    return input(seen, 0);
  if (node.kind() != NodeKind::View && node.kind() != NodeKind::Reshape) return std::nullopt;
  const graph::Dims& shape = graph_[node.inputs[0]].shape;
  std::vector<int> loops;
  for (const graph::AxisRead& read : node.reads()) {
    if ((!read.is_whole() && !read.is_dropped()) || read.offset != 0) return std::nullopt;
    loops.push_back(read.is_whole() ? seen.loops[read.axis] : absent);
  }
  if (node.kind() == NodeKind::Reshape) {  // It may only add and drop axes of extent 1.
    std::size_t own = 0;
    for (const graph::Dim extent : shape) {
      while (extent != graph::Dim{1} && own < node.shape.size() && node.shape[own] == graph::Dim{1}) ++own;
      if (extent != graph::Dim{1} && (own == node.shape.size() || node.shape[own] != extent)) return std::nullopt;
      loops.push_back(extent != graph::Dim{1} ? seen.loops[own++] : absent);
    }
  }
  return with_loops(node.inputs[0], std::move(loops));
}

NodeInLoops LoopTracer::bare(NodeInLoops seen) const {
  while (std::optional<NodeInLoops> next = under(seen)) seen = std::move(*next);
  return seen;
}

}  // namespace weft::codegen::gpu

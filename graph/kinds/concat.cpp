#include "graph/kinds/rules.hpp"

namespace weft::kind {

void Concat::spell(Spelling& text) {
  text.inputs();
  text.marked(" axis ", axis);
}

void Concat::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  for (const NodeId piece : graph[self].inputs)
    join_alike(graph, self, piece, join, [&](int of) { return of != axis; });
}

void Concat::verify(const Graph& graph, const Node& node) const {
  check(!node.inputs.empty() && is_below(axis, node.shape.size()), "a concat's axis is out of range");
  for (const NodeId input : node.inputs) {
    Dims shape = graph[input].shape;
    check(graph[input].dtype == node.dtype && shape.size() == node.shape.size(), "a piece of a concat does not fit");
    shape[axis] = node.shape[axis];
    check(shape == node.shape, "a piece of a concat does not fit");
  }
}

void Concat::verify_exact(const Graph& graph, const Node& node) const {
  std::int64_t left = node.shape[axis].value;
  for (const NodeId input : node.inputs) {
    left -= graph[input].shape[axis].value;
    require(left >= 0, "a concat is shorter than its pieces");
  }
  require(left == 0, "a concat is longer than its pieces");
}

}  // namespace weft::kind

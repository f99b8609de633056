#include "graph/kinds/rules.hpp"

namespace weft::kind {

using graph::AxisGroup;

void Reshape::spell(Spelling& text) {
  text.inputs();
  text.list(" groups ", groups, [&](AxisGroup& group) {
    text.marked("", group.inputs);
    text.marked(":", group.outputs);
  });
}

void Reshape::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  AxisGroup done;
  for (const AxisGroup& group : groups) {
    if (group.inputs == 1 && group.outputs == 1) join(self, done.outputs, graph[self].inputs[0], done.inputs);
    done = {done.inputs + group.inputs, done.outputs + group.outputs};
  }
}

void Reshape::verify(const Graph& graph, const Node& node) const {
  const Node& input = only_input(graph, node);
  AxisGroup total;
  for (const AxisGroup& group : groups) total = {total.inputs + group.inputs, total.outputs + group.outputs};
  check(total.inputs == input.shape.size() && total.outputs == node.shape.size(), "a reshape leaves out axes");
}

void Reshape::verify_exact(const Graph& graph, const Node& node) const {
  AxisGroup done;
  for (const AxisGroup& group : groups) {
    require(group.inputs + group.outputs > 0, "a reshape has an empty group");
    require(elements_in(std::span(graph[node.inputs[0]].shape).subspan(done.inputs, group.inputs)) ==
                elements_in(std::span(node.shape).subspan(done.outputs, group.outputs)),
            "a reshape changes the number of elements");
    done = {done.inputs + group.inputs, done.outputs + group.outputs};
  }
}

}  // namespace weft::kind

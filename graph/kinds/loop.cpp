#include "graph/kinds/rules.hpp"

namespace weft::kind {
namespace {

using graph::LoopRole;

bool is_along_steps(LoopRole role) { return role == LoopRole::Input || role == LoopRole::Stack; }

/// Whether `whole` is `part` with the steps on one more axis.
bool has_steps_on(const Dims& whole, int axis, const Node& steps, const Dims& part) {
  if (!is_below(axis, whole.size()) || whole[axis] != steps.shape[0]) return false;
  Dims rest = whole;
  rest.erase(rest.begin() + axis);
  return rest == part;
}

bool are_alike(const Node& a, const Node& b) { return a.dtype == b.dtype && a.shape == b.shape; }

void verify_body(const Graph& graph, const Node& body, const Loop& loop) {
  check(loop.number >= 0 && Loop::state_input(loop.number) <= body.inputs.size() && body.shape.empty(),
        "a loop's body lacks a state");
  for (int k = 0; k < loop.number; ++k) {
    const Node& state = graph[body.inputs[Loop::state_input(k)]];
    check(state.is(LoopRole::State) && state.inputs[0] == body.inputs[0], "a loop's body has another loop's state");
    check(are_alike(state, graph[body.inputs[Loop::next_input(k)]]), "a loop's body changes a state's shape or dtype");
  }
  check(!loop.has_condition || (loop.number > 0 && graph[body.inputs[1]].dtype == DType::Bool),
        "a loop's condition is no bool");
}

}  // namespace

void Loop::spell(Spelling& text) {
  text.literal(" ");
  text.named("part of a loop", role, LoopRole::Output);
  if (role != LoopRole::Steps) text.inputs();
  if (is_along_steps(role)) {
    text.marked(" axis ", axis);
    is_flipped = text.optional(" flipped", is_flipped);
  } else if (role != LoopRole::Last) {
    text.marked(role == LoopRole::Body ? " states " : " number ", number);
  }
  if (role == LoopRole::Body) has_condition = text.optional(" while", has_condition);
}

void Loop::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  const std::vector<NodeId>& inputs = graph[self].inputs;
  const auto join_around_steps = [&](NodeId whole, NodeId steps, NodeId part) {
    join(whole, static_cast<std::size_t>(axis), steps, 0);
    for (int kept = 0; kept < std::ssize(graph[part].shape); ++kept)
      join(part, kept, whole, kept < axis ? kept : kept + 1);
  };
  if (role == LoopRole::State || role == LoopRole::Last) join_alike(graph, self, inputs[1], join);
  if (role == LoopRole::Input) join_around_steps(inputs[1], inputs[0], self);
  if (role == LoopRole::Stack) join_around_steps(self, graph[inputs[0]].inputs[0], inputs[1]);
  for (int k = 0; role == LoopRole::Body && k < number; ++k)
    join_alike(graph, inputs[state_input(k)], inputs[next_input(k)], join);
}

void Loop::verify(const Graph& graph, const Node& node) const {
  if (role == LoopRole::Outlined || role == LoopRole::Output) return;
  if (role == LoopRole::Steps)
    return check(node.inputs.empty() && node.shape.size() == 1, "a loop's steps are no axis");
  const bool is_result = role == LoopRole::Last || role == LoopRole::Stack;
  check((role == LoopRole::Body ? !node.inputs.empty() : node.inputs.size() == 2) &&
            graph[node.inputs[0]].is(is_result ? LoopRole::Body : LoopRole::Steps),
        "a part of a loop has the wrong inputs");
  if (role == LoopRole::Body) return verify_body(graph, node, *this);
  const Node& loop = graph[node.inputs[0]];
  const Node& value = graph[node.inputs[1]];
  check(!is_result || node.inputs[1] < node.inputs[0], "a loop's result comes from no value of its body");
  check(role != LoopRole::Last || (value.is(LoopRole::State) && value.inputs[0] == loop.inputs[0]),
        "a loop's last value is of no state");
  check(role != LoopRole::Stack || !loop.as<Loop>().has_condition, "a loop with a condition stacks a value");
  const bool fits = role == LoopRole::Input   ? has_steps_on(value.shape, axis, loop, node.shape)
                    : role == LoopRole::Stack ? has_steps_on(node.shape, axis, graph[loop.inputs[0]], value.shape)
                                              : node.shape == value.shape;
  check(fits && node.dtype == value.dtype, "a part of a loop has the wrong shape or dtype");
}

void Loop::verify_exact(const Graph& /*graph*/, const Node& /*node*/) const {
  require(role < LoopRole::Outlined, "a loop has no body");
}

}  // namespace weft::kind

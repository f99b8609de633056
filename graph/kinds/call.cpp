#include <weft/call.hpp>
#include <weft/error.hpp>

#include "graph/kinds/rules.hpp"

namespace weft::kind {

// Another library's Call also gives what the compiler needs to know of it, since weft-aot does not link that library.
void Call::spell(Spelling& text) {
  std::string_view name = callee.name();
  text.literal(" ");
  text.word(name);
  if (!graph::is_call_name(name)) Spelling::throw_unknown("routine", name);
  callee = graph::Callee::named(name);
  text.inputs();
  text.marked(" axis ", axis);
  if (callee.is_builtin()) {
    cost = static_cast<std::uint16_t>(callee.definition().cost);
    return;
  }
  if (!text.optional(" result", true)) Spelling::throw_unknown("routine", name);
  text.marked(" ", result);
  is_complex = text.optional(" complex", is_complex);
  text.marked(" cost ", cost);
  never_throws = text.optional(" never throws", never_throws);
  if (text.optional(" complex inputs", complex_inputs != 0)) text.marked(" ", complex_inputs);
}

void Call::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  for (const NodeId input : graph[self].inputs) join_alike(graph, self, input, join, [&](int of) { return of < axis; });
}

void Call::verify(const Graph& graph, const Node& node) const {
  check(is_below(axis, node.shape.size() + 1), "a routine's axis is out of range");
  for (const NodeId input : node.inputs) {
    const Dims& shape = graph[input].shape;
    check((shape.empty() && !callee.is_builtin()) ||
              (axis <= std::ssize(shape) && std::equal(shape.begin(), shape.begin() + axis, node.shape.begin())),
          "a routine's arrays differ in their rows");
  }
}

void Call::verify_exact(const Graph& graph, const Node& node) const {
  std::vector<CallArray> arrays;
  const auto add = [&](const Node& array) {
    require(!weft::is_complex(array.dtype) || !callee.is_builtin(), "a routine cannot take its arrays");
    const std::span row = std::span(array.shape).subspan(array.shape.empty() ? 0 : axis);
    arrays.push_back({array.dtype, nullptr, elements_in(row)});
  };
  for (const NodeId input : node.inputs) add(graph[input]);
  add(node);
  require(!is_complex && complex_inputs == 0, "a routine's complex arrays have been split");
  if (!callee.is_builtin())
    return require(node.inputs.size() <= most_arrays && result < most_arrays, "a routine has too many arrays");
  try {
    callee.definition().shapes(std::span(arrays).first(node.inputs.size()), std::span(arrays).last(1));
  } catch (const ShapeError&) {
    require(false, "a routine cannot take its arrays");
  }
}

}  // namespace weft::kind

#include <weft/detail/promotion.hpp>

#include "graph/kinds/rules.hpp"

namespace weft::kind {

using detail::Op;

void Elementwise::spell(Spelling& text) {
  text.named("op", op, static_cast<Op>(std::size(detail::op_table) - 1));
  text.inputs();
}

void Elementwise::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  for (const NodeId input : graph[self].inputs) join_alike(graph, self, input, join);
}

void Elementwise::verify(const Graph& graph, const Node& node) const {
  check(std::cmp_equal(node.inputs.size(), info_of(op).arity), "an op has the wrong number of inputs");
  detail::OperandType types[detail::max_arity];
  std::ranges::transform(node.inputs, types, [&](NodeId input) { return detail::OperandType{graph[input].dtype}; });
  const detail::Inference inferred = infer(op, types, node.dtype);
  check(inferred.is_valid && inferred.result == node.dtype, "an op has the wrong dtype");
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const Node& input = graph[node.inputs[i]];
    check(input.dtype == inferred.operands[i], "an op's input has the wrong dtype");
    check(input.shape.empty() || input.shape == node.shape, "an op's input has the wrong shape");
  }
}

void Elementwise::verify_exact(const Graph& graph, const Node& node) const {
  require(
      info_of(op).reach != detail::Reach::Recipe && op != Op::Detach && op != Op::DetachZero && op != Op::FirstOfEquals,
      "an op is one of the compiler's own");
  require(std::ranges::any_of(node.inputs, [&](NodeId input) { return graph[input].shape == node.shape; }),
          "an op has another shape than its inputs");
}

}  // namespace weft::kind

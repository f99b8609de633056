// The kinds that combine elements along an axis.

#include "graph/kinds/rules.hpp"

namespace weft::kind {

using graph::DotMethod;
using graph::ReducePart;
using graph::Reducer;

namespace {

void spell_along(Spelling& text, Reducer& reducer, int& axis) {
  text.literal(" ");
  text.named("reduction", reducer, Reducer::Dot);
  text.inputs();
  text.marked(" axis ", axis);
}

}  // namespace

void Reduce::spell(Spelling& text) {
  spell_along(text, reducer, axis);
  if (part != ReducePart::Whole) text.literal(part == ReducePart::Blocks ? " blocks" : " totals");  // Never read.
}

void Reduce::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  const std::vector<NodeId>& inputs = graph[self].inputs;
  for (const NodeId input : inputs) join_alike(graph, inputs[0], input, join);
  for (int kept = 0; kept < std::ssize(graph[self].shape); ++kept)
    join(self, kept, inputs[0], kept < axis ? kept : kept + 1);
}

void Reduce::verify(const Graph& graph, const Node& node) const {
  const bool is_dot = reducer == Reducer::Dot;
  const std::size_t inputs = method == DotMethod::Attention ? 4 : is_dot ? 2 : 1;
  const bool has_mask = is_dot && node.inputs.size() == 3 && graph[node.inputs[2]].dtype == DType::Bool;
  check(node.inputs.size() == inputs || has_mask || (node.inputs.size() == 2 && finds_position(reducer)),
        "a reduction has the wrong number of inputs");
  const Node& input = graph[node.inputs[0]];
  if (method == DotMethod::Chains || method == DotMethod::SparseChains) {
    check(!is_dot || (graph[node.inputs[1]].dtype == node.dtype && node.dtype != DType::Bool),
          "a dot has the wrong dtype");
    check(node.dtype == (finds_position(reducer) ? DType::Int64 : input.dtype), "a reduction has the wrong dtype");
  }
  check(node.inputs.size() == 1 || graph[node.inputs[1]].shape == input.shape, "a reduction's inputs differ in shape");
  check(is_below(axis, input.shape.size()), "a reduction's axis is out of range");
  Dims kept = input.shape;
  kept.erase(kept.begin() + axis);
  check(part == ReducePart::Blocks || kept == node.shape, "a reduction has the wrong shape");
}

void Reduce::verify_exact(const Graph& graph, const Node& node) const {
  require(part == ReducePart::Whole, "a reduction is split");
  require(!finds_position(reducer) || graph[node.inputs.back()].dtype == DType::Int64 || node.inputs.size() == 1,
          "a position is not an int64");
  const DType dtype = graph[node.inputs[0]].dtype;
  require(!is_half(dtype) && (!is_complex(dtype) || reducer == Reducer::Sum), "a reduction has the wrong dtype");
}

void Scan::spell(Spelling& text) { spell_along(text, reducer, axis); }

void Scan::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  join_alike(graph, self, graph[self].inputs[0], join);
}

void Scan::verify(const Graph& graph, const Node& node) const {
  check(node.shape == only_input(graph, node).shape && is_below(axis, node.shape.size()), "a scan has the wrong shape");
  check((reducer == Reducer::Sum || reducer == Reducer::Prod) && node.dtype != DType::Bool,
        "a scan is no sum or product of numbers");
}

void Scan::verify_exact(const Graph& /*graph*/, const Node& node) const {
  require(!is_complex(node.dtype) || reducer == Reducer::Sum, "a scan has the wrong dtype");
}

}  // namespace weft::kind

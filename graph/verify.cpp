#include <algorithm>
#include <utility>

#include <weft/detail/promotion.hpp>

#include "core/process/check.hpp"
#include "graph/graph.hpp"

namespace weft::graph {
namespace {

using runtime::check;

bool is_below(std::int64_t value, std::integral auto limit) { return value >= 0 && std::cmp_less(value, limit); }

void verify_dim(const Graph& graph, Dim dim) {
  check(!dim.is_symbol || is_below(dim.value, graph.symbol_count), "a symbol is out of range");
}

void verify_memory(const Graph& graph, const Memory& memory, const Dims& shape) {
  check(is_below(memory.address, graph.slot_count), "a slot is out of range");
  check(memory.strides.size() == shape.size(), "strides and extents differ in number");
  check(shape.empty() || !memory.strides.back().is_dense, "the last stride is dense");
  for (const Stride& stride : memory.strides) verify_dim(graph, stride.dim);
}

void verify_elementwise(const Graph& graph, const Node& node) {
  check(std::cmp_equal(node.inputs.size(), info_of(node.op).arity), "an op has the wrong number of inputs");
  detail::OperandType types[detail::max_arity];
  std::ranges::transform(node.inputs, types, [&](NodeId input) { return detail::OperandType{graph[input].dtype}; });
  const detail::Inference inferred = infer(node.op, types, node.dtype);
  check(inferred.is_valid && inferred.result == node.dtype, "an op has the wrong dtype");
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const Node& input = graph[node.inputs[i]];
    check(input.dtype == inferred.operands[i], "an op's input has the wrong dtype");
    check(input.shape.empty() || input.shape == node.shape, "an op's input has the wrong shape");
  }
}

void verify_reads(const Graph& graph, const Node& node) {
  check(node.inputs.size() >= (node.kind == NodeKind::Scatter ? 2U : 1U), "a view has too few inputs");
  const Node& input = graph[node.inputs[0]];
  const Dims& domain = domain_of(graph, node);
  check(input.dtype == node.dtype, "a view has the wrong input");
  check(node.reads.size() == input.shape.size(), "a view does not read each axis once");
  for (std::size_t axis = 0; axis < node.reads.size(); ++axis) {
    const AxisRead& read = node.reads[axis];
    for (const int walked : {read.axis, read.window})
      check(walked == absent || is_below(walked, domain.size()), "a view's axis is out of range");
    check(read.start == absent || is_below(read.start, graph.slot_count), "a slot is out of range");
    check(!read.is_whole() || (domain[read.axis] == input.shape[axis] && read.step == Dim{1}),
          "a view changes the extent of a whole axis");
    check((read.window == absent && read.edge == Edge::None) || (read.start != absent && node.kind == NodeKind::View),
          "a window or an edge has no start, or is in no view");
    verify_dim(graph, read.step);
  }
  check(std::ranges::count(node.reads, true, &AxisRead::is_indexed) == std::ssize(indices_of(node)) &&
            (node.kind != NodeKind::View || node.inputs.size() == 1),
        "the indexed axes and the arrays of indices differ in number");
  for (const NodeId index : indices_of(node))
    check(graph[index].dtype == DType::Int64 && graph[index].shape == domain, "an array of indices does not fit");
}

void verify_scatter(const Graph& graph, const Node& node) {
  verify_reads(graph, node);
  check(graph[node.inputs[0]].shape == node.shape && graph[node.inputs[1]].dtype == node.dtype,
        "a scatter has the wrong shape or dtype");
}

void verify_concat(const Graph& graph, const Node& node) {
  check(!node.inputs.empty() && is_below(node.axis, node.shape.size()), "a concat's axis is out of range");
  for (const NodeId input : node.inputs) {
    Dims shape = graph[input].shape;
    check(graph[input].dtype == node.dtype && shape.size() == node.shape.size(), "a piece of a concat does not fit");
    shape[node.axis] = node.shape[node.axis];
    check(shape == node.shape, "a piece of a concat does not fit");
  }
}

void verify_scan(const Node& node, const Node& input) {
  check(node.shape == input.shape && is_below(node.axis, node.shape.size()), "a scan has the wrong shape");
  check((node.reducer == Reducer::Sum || node.reducer == Reducer::Prod) && node.dtype != DType::Bool,
        "a scan is no sum or product of numbers");
}

void verify_routine(const Graph& graph, const Node& node) {
  check(is_below(node.axis, node.shape.size() + 1), "a routine's axis is out of range");
  for (const NodeId input : node.inputs) {
    const Dims& shape = graph[input].shape;
    check(node.axis <= std::ssize(shape) && std::equal(shape.begin(), shape.begin() + node.axis, node.shape.begin()),
          "a routine's arrays differ in their rows");
  }
}

void verify_reshape(const Node& node, const Node& input) {
  AxisGroup total;
  for (const AxisGroup& group : node.groups) total = {total.inputs + group.inputs, total.outputs + group.outputs};
  check(total.inputs == input.shape.size() && total.outputs == node.shape.size(), "a reshape leaves out axes");
}

void verify_reduce(const Graph& graph, const Node& node) {
  const bool is_dot = node.reducer == Reducer::Dot;
  const std::size_t inputs = node.method == DotMethod::Attention ? 4 : is_dot ? 2 : 1;
  check(node.inputs.size() == inputs || (node.inputs.size() == 2 && finds_position(node.reducer)),
        "a reduction has the wrong number of inputs");
  const Node& input = graph[node.inputs[0]];
  if (node.method == DotMethod::Chains) {
    check(!is_dot || (graph[node.inputs[1]].dtype == node.dtype && node.dtype != DType::Bool),
          "a dot has the wrong dtype");
    check(node.dtype == (finds_position(node.reducer) ? DType::Int64 : input.dtype), "a reduction has the wrong dtype");
  }
  check(node.inputs.size() == 1 || graph[node.inputs[1]].shape == input.shape, "a reduction's inputs differ in shape");
  check(is_below(node.axis, input.shape.size()), "a reduction's axis is out of range");
  Dims kept = input.shape;
  kept.erase(kept.begin() + node.axis);
  check(node.part == ReducePart::Blocks || kept == node.shape, "a reduction has the wrong shape");
}

void verify_node(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  for (const NodeId input : node.inputs) check(is_below(input, id), "a node comes before its input");
  for (const Dim extent : node.shape) {
    check(extent.is_symbol || extent.value > 0, "an extent is not positive");
    verify_dim(graph, extent);
  }
  const auto only_input = [&]() -> const Node& {
    check(node.inputs.size() == 1 && graph[node.inputs[0]].dtype == node.dtype, "a view has the wrong input");
    return graph[node.inputs[0]];
  };
  switch (node.kind) {
    case NodeKind::Scalar: check(node.shape.empty(), "a scalar has axes"); [[fallthrough]];
    case NodeKind::Load: return verify_memory(graph, node.memory, node.shape);
    case NodeKind::Constant: return check(node.shape.empty(), "a constant has axes");
    case NodeKind::Iota:
      return check(node.shape.size() == 1 && node.dtype == DType::Int64, "an iota is no int64 vector");
    case NodeKind::Elementwise: return verify_elementwise(graph, node);
    case NodeKind::View:
    case NodeKind::Gather: return verify_reads(graph, node);
    case NodeKind::Scatter: return verify_scatter(graph, node);
    case NodeKind::Concat: return verify_concat(graph, node);
    case NodeKind::Scan: return verify_scan(node, only_input());
    case NodeKind::Routine: return verify_routine(graph, node);
    case NodeKind::Reshape: return verify_reshape(node, only_input());
    case NodeKind::Reduce: return verify_reduce(graph, node);
  }
}

}  // namespace

void verify(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) verify_node(graph, id);
  for (const Result& result : graph.results) {
    check(is_below(result.node, graph.size()), "a result is no node");
    verify_memory(graph, result.memory, graph[result.node].shape);
  }
}

}  // namespace weft::graph

#include "codegen/rewrite/simplify.hpp"

#include <algorithm>
#include <utility>

#include "codegen/rewrite/rebuild.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::codegen {
namespace {

using graph::Node;
using graph::NodeId;
using graph::Op;

/// Whether it takes integers back from a float that held them exactly, into a dtype that holds them all.
bool is_round_trip(const graph::Graph& graph, const Node& node) {
  if (!(node.is(Op::Cast) || node.is(Op::Saturate)) || !is_integer(node.dtype)) return false;
  const Node& wide = graph[node.inputs[0]];
  if (!wide.is(Op::Cast) || !is_float(wide.dtype) || is_half(wide.dtype)) return false;
  const DType narrow = graph[wide.inputs[0]].dtype;
  return is_integer(narrow) && size_of(narrow) < size_of(wide.dtype) && result_type(narrow, node.dtype) == node.dtype;
}

bool searches_with_a_stride(const graph::Graph& graph, const Node& node) {
  if (!(node.is(calls::search_left) || node.is(calls::search_right)) || node.axis() != 0) return false;
  const Node& sorted = graph[node.inputs[0]];
  if (sorted.kind() != graph::NodeKind::Load || sorted.shape.size() != 1) return false;
  const graph::Memory& memory = sorted.as<kind::Load>().memory;
  return memory.part == graph::Part::Whole && (memory.strides[0].dim.is_symbol || memory.strides[0].dim.value > 1);
}

/// The row-major matrix whose first column a vector with a stride is.
Node as_matrix(Node load) {
  std::vector<graph::Stride>& strides = load.as<kind::Load>().memory.strides;
  load.shape.push_back(strides[0].dim);
  strides.push_back({.dim = {1}});
  return load;
}

}  // namespace

void simplify(SizedGraph& sized) {
  const graph::Graph& graph = sized.graph;
  const auto changes = [&](const Node& node) {
    return is_round_trip(graph, node) || searches_with_a_stride(graph, node);
  };
  if (std::ranges::none_of(graph.nodes, changes)) return;
  sized.graph = rebuilt(graph, [&](graph::GraphBuilder& builder, NodeId id, Node node, const auto& renamed) {
    if (is_round_trip(graph, graph[id])) return builder.cast(renamed[graph[graph[id].inputs[0]].inputs[0]], node.dtype);
    if (searches_with_a_stride(graph, graph[id])) node.inputs[0] = builder.add(as_matrix(builder[node.inputs[0]]));
    return builder.add(std::move(node));
  });
}

}  // namespace weft::codegen

#include "graph/graph.hpp"

#include <algorithm>
#include <utility>

#include "core/process/bytes.hpp"

namespace weft::graph {

Shape shape_of(const Dims& dims) {
  Shape shape;
  for (const Dim dim : dims) shape.push_back(dim.value);
  return shape;
}

NodeId GraphBuilder::add(Node node) {
  const auto [entry, is_new] = ids_.try_emplace(runtime::to_bytes(node), graph_.size());
  if (is_new) graph_.nodes.push_back(std::move(node));
  return entry->second;
}

NodeId GraphBuilder::add_apart(Node node) {
  graph_.nodes.push_back(std::move(node));
  return graph_.size() - 1;
}

NodeId GraphBuilder::constant(DType dtype, std::uint64_t bits) {
  return add({.kind = NodeKind::Constant, .dtype = dtype, .bits = bits});
}

NodeId GraphBuilder::apply(Op op, DType result, std::vector<NodeId> inputs) {
  const NodeId widest = std::ranges::max(inputs, {}, [this](NodeId input) { return graph_[input].shape.size(); });
  return add({.kind = NodeKind::Elementwise,
              .dtype = result,
              .shape = graph_[widest].shape,
              .inputs = std::move(inputs),
              .op = op});
}

NodeId GraphBuilder::cast(NodeId input, DType dtype) {
  return graph_[input].dtype == dtype ? input : apply(Op::Cast, dtype, {input});
}

Graph GraphBuilder::finish(std::vector<Result> results, int slot_count, int symbol_count) && {
  std::vector<bool> is_needed(graph_.nodes.size());
  for (const Result& result : results) is_needed[result.node] = true;
  for (NodeId id = graph_.size(); id-- > 0;) {
    if (!is_needed[id]) continue;
    for (const NodeId input : graph_[id].inputs) is_needed[input] = true;
  }
  Graph graph{{}, std::move(results), slot_count, symbol_count};
  std::vector<NodeId> renamed(graph_.nodes.size());
  for (NodeId id = 0; id < graph_.size(); ++id) {
    if (!is_needed[id]) continue;
    renamed[id] = graph.size();
    for (NodeId& input : graph_[id].inputs) input = renamed[input];
    graph.nodes.push_back(std::move(graph_[id]));
  }
  for (Result& result : graph.results) result.node = renamed[result.node];
  return graph;
}

Overlap overlap_with(const Result& result, Slot operand) {
  const auto alias = std::ranges::find(result.aliases, operand, &Alias::operand);
  return alias != result.aliases.end() ? alias->overlap : Overlap::None;
}

std::string encode(const Graph& graph) { return runtime::to_bytes(graph); }

math::Signature signature_of(const Graph& graph, const Node& node) {
  return {node.op, graph[node.inputs.back()].dtype, node.dtype};
}

}  // namespace weft::graph

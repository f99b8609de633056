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

static_assert([]<std::size_t... i>(std::index_sequence<i...>) {
  return ((std::variant_alternative_t<i, kind::Any>::id == static_cast<NodeKind>(i)) && ...);
}(std::make_index_sequence<std::variant_size_v<kind::Any>>()));

bool Node::is(Op op) const { return kind() == NodeKind::Elementwise && as<kind::Elementwise>().op == op; }
bool Node::is(Reducer reducer) const { return kind() == NodeKind::Reduce && as<kind::Reduce>().reducer == reducer; }
bool Node::is(const CallDefinition& builtin) const {
  return kind() == NodeKind::Call && as<kind::Call>().callee.entry == &builtin;
}

bool Node::is(LoopRole role) const { return kind() == NodeKind::Loop && as<kind::Loop>().role == role; }

std::span<AxisRead> Node::reads() {
  const auto reads_of = [](auto& kind) -> std::span<AxisRead> {
    if constexpr (requires { kind.reads; }) return kind.reads;
    return {};
  };
  return std::visit(reads_of, attributes);
}

std::span<Stride> Node::strides() {
  return kind() == NodeKind::Load ? as<kind::Load>().memory.strides : std::span<Stride>();
}

int Node::axis() const {
  const auto axis_of = [](const auto& kind) -> int {
    if constexpr (requires { kind.axis; }) return kind.axis;
    return absent;
  };
  return std::visit(axis_of, attributes);
}

Slot Node::slot() const {
  if (kind() == NodeKind::Load) return as<kind::Load>().memory.address;
  return kind() == NodeKind::Scalar ? as<kind::Scalar>().slot : absent;
}

std::string Node::operation() const {
  if (kind() == NodeKind::Scatter) return runtime::to_bytes(kind(), as<kind::Scatter>().update);
  const bool has_only_sizes =
      slot() != absent || kind() == NodeKind::View || kind() == NodeKind::Gather || kind() == NodeKind::Reshape;
  return has_only_sizes ? runtime::to_bytes(kind()) : runtime::to_bytes(attributes);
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

NodeId GraphBuilder::constant(DType dtype, std::uint64_t bits) { return add({kind::Constant{bits}, dtype}); }

NodeId GraphBuilder::apply(Op op, DType result, std::vector<NodeId> inputs) {
  const NodeId widest = std::ranges::max(inputs, {}, [this](NodeId input) { return graph_[input].shape.size(); });
  return add({kind::Elementwise{op}, result, graph_[widest].shape, std::move(inputs)});
}

NodeId GraphBuilder::cast(NodeId input, DType dtype) {
  return graph_[input].dtype == dtype ? input : apply(Op::Cast, dtype, {input});
}

Graph GraphBuilder::finish(std::vector<Result> results, int slot_count, int symbol_count,
                           std::span<NodeId> followed) && {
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
  for (NodeId& id : followed) id = renamed[id];
  return graph;
}

CallRole role_in_call(const Graph& graph, const Node& call, int input) {
  const auto& attributes = call.as<kind::Call>();
  if (input == absent) return {attributes.result, false, attributes.is_complex};
  return {absent, attributes.axis > 0 && graph[call.inputs[input]].shape.empty(),
          input < kind::Call::most_arrays && (attributes.complex_inputs >> input & 1) != 0};
}

Overlap overlap_with(const Result& result, Slot operand) {
  const auto alias = std::ranges::find(result.aliases, operand, &Alias::operand);
  return alias != result.aliases.end() ? alias->overlap : Overlap::None;
}

std::string encode(const Graph& graph) { return runtime::to_bytes(graph); }

math::Signature signature_of(const Graph& graph, const Node& node) {
  return {node.as<kind::Elementwise>().op, graph[node.inputs.back()].dtype, node.dtype};
}

}  // namespace weft::graph

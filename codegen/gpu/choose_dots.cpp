#include "codegen/gpu/choose_dots.hpp"

#include <algorithm>
#include <span>

#include "codegen/rewrite/rebuild.hpp"
#include "codegen/stages/node_facts.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen::gpu {
namespace {

using graph::DotMethod;
using graph::Node;
using graph::NodeId;
using graph::NodeKind;
using graph::Op;

/// Below any of these sizes, a product would leave most of a tile of the tensor cores empty.
constexpr double shortest_side = 4, shallowest = 16, fewest_outputs = 1024;
/// A library takes longer to call than a smaller product takes to compute.
constexpr double shortest_large_side = 64, fewest_large_steps = 1 << 28;
/// With so many outputs, a long sum need not be split to fill the GPU.
constexpr double fewest_unsplit_outputs = 1 << 19;
/// With a shorter summed axis, fusing the readers of a product on the tensor cores gains more than cuBLASLt would.
constexpr double shallowest_unfused = 512;

struct Sizes {
  double batch = 1, rows = 1, columns = 1, depth = 1;
  bool are_known = true;
};

Sizes sizes_of(const SizedGraph& sized, const std::vector<NodeFacts>& facts, const Node& dot) {
  Sizes sizes;
  for (int axis = 0; const graph::Dim extent : sized.graph[dot.inputs[0]].shape) {
    const auto varies = [&](int factor) { return (facts[dot.inputs[factor]].varying_axes >> axis & 1) != 0; };
    double& size = axis == dot.axis()       ? sizes.depth
                   : varies(0) == varies(1) ? sizes.batch
                   : varies(0)              ? sizes.rows
                                            : sizes.columns;
    size *= sized.index_of(extent).estimate();
    sizes.are_known = sizes.are_known && !extent.is_symbol;
    ++axis;
  }
  return sizes;
}

bool is_dot(const Node& node) { return node.is(graph::Reducer::Dot); }

bool only_moves(const Node& node) { return node.kind() == NodeKind::View || node.kind() == NodeKind::Reshape; }

bool is_cast(const Node& node) { return node.is(Op::Cast); }

NodeId under_views(const graph::Graph& graph, NodeId id) {
  while (only_moves(graph[id])) id = graph[id].inputs[0];
  return id;
}

/// The inputs whose elements a node merely moves or chooses among. None for a node that computes.
template <class Inputs>
auto sources_among(const Node& node, Inputs& inputs) {
  if (node.is(Op::Where)) return std::span(inputs).subspan(1);
  if (node.kind() == NodeKind::Concat) return std::span(inputs);
  return std::span(inputs).first(only_moves(node) || node.kind() == NodeKind::Gather ? 1 : 0);
}

bool is_zero(const Node& node) {
  return node.kind() == NodeKind::Constant && node.as<kind::Constant>().bits == 0 &&
         !node.as<kind::Constant>().is_score;
}

/// Whether all of a node's elements were widened from `dtype`. It answers no once it has visited `steps` nodes.
bool was_of(const graph::Graph& graph, NodeId id, DType dtype, int& steps) {
  const Node& node = graph[id];
  if (node.dtype == dtype || is_zero(node)) return true;
  if (is_cast(node)) return graph[node.inputs[0]].dtype == dtype;
  const auto sources = sources_among(node, node.inputs);
  return --steps > 0 && !sources.empty() &&
         std::ranges::all_of(sources, [&](NodeId source) { return was_of(graph, source, dtype, steps); });
}

}  // namespace

std::optional<DType> narrow_dtype(const graph::Graph& graph, NodeId factor) {
  const DType wide = graph[factor].dtype;
  if (size_of(wide) == 1) return wide;
  for (const DType dtype : {DType::BFloat16, DType::Float16, DType::Int8, DType::UInt8}) {
    int steps = 64;
    if ((is_half(dtype) ? wide == DType::Float32 : is_integer(wide)) && was_of(graph, factor, dtype, steps))
      return dtype;
  }
  return std::nullopt;
}

NodeId narrowed(graph::GraphBuilder& builder, NodeId factor, DType dtype) {
  Node node = builder[factor];
  if (node.dtype == dtype) return factor;
  if (is_cast(node)) return node.inputs[0];
  for (NodeId& source : sources_among(node, node.inputs)) source = narrowed(builder, source, dtype);
  node.dtype = dtype;
  return builder.add(std::move(node));
}

void choose_dots(SizedGraph& sized, const runtime::Target& target) {
  const graph::Graph& graph = sized.graph;
  if (std::ranges::none_of(graph.nodes, is_dot)) return;
  const std::vector<NodeFacts> facts = find_node_facts(sized);
  sized.graph = rebuilt(graph, [&](graph::GraphBuilder& builder, NodeId id, Node node, const auto& /*renamed*/) {
    if (!is_dot(node) || node.as<kind::Reduce>().method == DotMethod::Attention) return builder.add(std::move(node));
    auto& dot = node.as<kind::Reduce>();
    const auto [batch, rows, columns, depth, are_known] = sizes_of(sized, facts, graph[id]);
    const std::optional<DType> left = narrow_dtype(graph, graph[id].inputs[0]);
    const std::optional<DType> right = narrow_dtype(graph, graph[id].inputs[1]);
    const bool is_narrow = left && right && (is_integer(node.dtype) || left == right);
    if (target.has_tensor_cores() && (is_narrow || (node.dtype == DType::Float32 && target.options.tf32)) &&
        std::min(rows, columns) >= shortest_side && depth >= shallowest && rows * columns >= fewest_outputs) {
      dot.method = DotMethod::TensorCores;
      if (is_narrow)
        node.inputs = {narrowed(builder, node.inputs[0], *left), narrowed(builder, node.inputs[1], *right)};
    }
    // The tensor cores add integers in 32 bits, which one block of a sum cannot overflow.
    const bool may_be_whole = dot.method == DotMethod::TensorCores ? size_of(node.dtype) <= 4
                                                                   : is_float(node.dtype) && target.options.libraries;
    dot.is_large = may_be_whole && are_known && std::min({rows, columns, depth}) >= shortest_large_side &&
                   batch * rows * columns * depth >= fewest_large_steps &&
                   (depth <= graph::dot_block_length || batch * rows * columns >= fewest_unsplit_outputs);
    return builder.add(std::move(node));
  });
}

std::set<NodeId> nodes_for_library(const SizedGraph& sized, const runtime::Target& target) {
  const graph::Graph& graph = sized.graph;
  std::set<NodeId> stored_whole;
  for (NodeId id = 0; id < graph.size() && target.options.libraries; ++id) {
    const Node& dot = graph[id];
    if (!is_dot(dot) || !dot.as<kind::Reduce>().is_large) continue;
    const double depth = sized.index_of(graph[dot.inputs[0]].shape[dot.axis()]).estimate();
    if (is_integer(dot.dtype) ||
        (dot.as<kind::Reduce>().method == DotMethod::TensorCores && depth < shallowest_unfused))
      continue;
    for (const NodeId factor : dot.inputs) {
      if (const NodeId source = under_views(graph, factor); graph[source].kind() != NodeKind::Load)
        stored_whole.insert(source);
    }
    const auto readers_of = [&](NodeId read) {
      std::vector<NodeId> readers;
      for (NodeId other = read + 1; other < graph.size(); ++other) {
        if (std::ranges::count(graph[other].inputs, read) > 0) readers.push_back(other);
      }
      return readers;
    };
    const std::vector<NodeId> readers = readers_of(id);
    const bool is_rounded = readers.size() == 1 && is_cast(graph[readers[0]]) && is_half(graph[readers[0]].dtype) &&
                            graph[readers[0]].dtype == graph[dot.inputs[0]].dtype;
    if (const NodeId result = is_rounded ? readers[0] : id; !readers_of(result).empty()) stored_whole.insert(result);
  }
  return stored_whole;
}

}  // namespace weft::codegen::gpu

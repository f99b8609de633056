#include "codegen/gpu/choose_dots.hpp"

#include <algorithm>

#include "codegen/gpu/rebuild.hpp"
#include "codegen/stages/node_facts.hpp"
#include "runtime/graph/reduction_order.hpp"

namespace weft::codegen::gpu {
namespace {

using graph::DotMethod;
using graph::Node;
using graph::NodeId;
using graph::NodeKind;
using graph::Op;

/// A product that is smaller in any way would leave most of a tile of the tensor cores empty.
constexpr double shortest_side = 4, shallowest = 16, fewest_outputs = 1024;
/// A library takes longer to call than a smaller product takes to compute.
constexpr double shortest_large_side = 64, fewest_large_steps = 1 << 28;
/// With so many outputs, a long sum need not be split to fill the GPU.
constexpr double fewest_unsplit_outputs = 1 << 19;
/// A shallower product on the tensor cores gains more from its fused readers than from a library.
constexpr double shallowest_unfused = 512;

struct Sizes {
  double batch = 1, rows = 1, columns = 1, depth = 1;
  bool are_known = true;
};

Sizes sizes_of(const SizedGraph& sized, const std::vector<NodeFacts>& facts, const Node& dot) {
  Sizes sizes;
  for (int axis = 0; const graph::Dim extent : sized.graph[dot.inputs[0]].shape) {
    const auto varies = [&](int factor) { return (facts[dot.inputs[factor]].varying_axes >> axis & 1) != 0; };
    double& size = axis == dot.axis         ? sizes.depth
                   : varies(0) == varies(1) ? sizes.batch
                   : varies(0)              ? sizes.rows
                                            : sizes.columns;
    size *= sized.index_of(extent).estimate();
    sizes.are_known = sizes.are_known && !extent.is_symbol;
    ++axis;
  }
  return sizes;
}

bool is_dot(const Node& node) { return node.kind == NodeKind::Reduce && node.reducer == graph::Reducer::Dot; }

bool only_moves(const Node& node) { return node.kind == NodeKind::View || node.kind == NodeKind::Reshape; }

bool is_cast(const Node& node) { return node.kind == NodeKind::Elementwise && node.op == Op::Cast; }

NodeId under_views(const graph::Graph& graph, NodeId id) {
  while (only_moves(graph[id])) id = graph[id].inputs[0];
  return id;
}

bool suits_tensor_cores(const graph::Graph& graph, const Node& dot) {
  const std::optional<DType> left = narrow_dtype(graph, dot.inputs[0]);
  const std::optional<DType> right = narrow_dtype(graph, dot.inputs[1]);
  return left && right && (is_integer(dot.dtype) || left == right);
}

}  // namespace

std::optional<DType> narrow_dtype(const graph::Graph& graph, NodeId factor) {
  const Node& node = graph[under_views(graph, factor)];
  const DType source = is_cast(node) && size_of(node.dtype) > 1 ? graph[node.inputs[0]].dtype : node.dtype;
  const bool is_narrow = is_integer(node.dtype) ? is_integer(source) && size_of(source) == 1
                                                : is_half(source) && node.dtype == DType::Float32;
  return is_narrow ? std::optional(source) : std::nullopt;
}

NodeId narrowed(graph::GraphBuilder& builder, NodeId factor) {
  Node node = builder[factor];
  if (size_of(node.dtype) == 1) return factor;
  if (!only_moves(node)) return node.inputs[0];
  node.inputs[0] = narrowed(builder, node.inputs[0]);
  node.dtype = builder[node.inputs[0]].dtype;
  return builder.add(std::move(node));
}

void choose_dots(SizedGraph& sized, const runtime::Target& target) {
  const graph::Graph& graph = sized.graph;
  if (std::ranges::none_of(graph.nodes, is_dot)) return;
  const std::vector<NodeFacts> facts = find_node_facts(sized);
  sized.graph = rebuilt(graph, [&](graph::GraphBuilder& builder, NodeId id, Node node, const auto& /*renamed*/) {
    if (!is_dot(node) || node.method == DotMethod::Attention) return builder.add(std::move(node));
    const auto [batch, rows, columns, depth, are_known] = sizes_of(sized, facts, graph[id]);
    const bool is_narrow = suits_tensor_cores(graph, graph[id]);
    if (target.has_tensor_cores() && (is_narrow || (node.dtype == DType::Float32 && target.options.tf32)) &&
        std::min(rows, columns) >= shortest_side && depth >= shallowest && rows * columns >= fewest_outputs) {
      node.method = DotMethod::TensorCores;
      for (NodeId& factor : node.inputs) factor = is_narrow ? narrowed(builder, factor) : factor;
    }
    // The tensor cores add integers in 32 bits, which one block of a sum cannot overflow.
    const bool may_be_whole = node.method == DotMethod::TensorCores ? size_of(node.dtype) <= 4
                                                                    : is_float(node.dtype) && target.options.libraries;
    node.is_large = may_be_whole && are_known && std::min({rows, columns, depth}) >= shortest_large_side &&
                    batch * rows * columns * depth >= fewest_large_steps &&
                    (depth <= graph::dot_block_length || batch * rows * columns >= fewest_unsplit_outputs);
    return builder.add(std::move(node));
  });
}

std::set<NodeId> nodes_for_library(const SizedGraph& sized, const runtime::Target& target) {
  const graph::Graph& graph = sized.graph;
  std::set<NodeId> pinned;
  for (NodeId id = 0; id < graph.size() && target.options.libraries; ++id) {
    const Node& dot = graph[id];
    if (!dot.is_large) continue;
    const double depth = sized.index_of(graph[dot.inputs[0]].shape[dot.axis]).estimate();
    if (is_integer(dot.dtype) || (dot.method == DotMethod::TensorCores && depth < shallowest_unfused)) continue;
    for (const NodeId factor : dot.inputs) {
      if (const NodeId source = under_views(graph, factor); graph[source].kind != NodeKind::Load) pinned.insert(source);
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
    if (const NodeId result = is_rounded ? readers[0] : id; !readers_of(result).empty()) pinned.insert(result);
  }
  return pinned;
}

}  // namespace weft::codegen::gpu

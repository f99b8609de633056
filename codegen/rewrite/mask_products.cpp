#include "codegen/rewrite/mask_products.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "codegen/rewrite/rebuild.hpp"

namespace weft::codegen {
namespace {

using graph::absent;
using graph::Node;
using graph::NodeId;
using graph::NodeKind;
using graph::Op;

constexpr int most_mask_nodes = 24;
/// A smaller product has no whole patch to leave out, or gains less than the tests cost.
constexpr double fewest_results = 64 * 128, shortest_depth = 16, shortest_sparse_depth = 256;

class Masks {
 public:
  explicit Masks(const SizedGraph& sized) : sized_(sized), graph_(sized.graph), readers_(graph_.nodes.size()) {
    for (const Node& node : graph_.nodes) {
      int size = 1;
      bool has_zeros = false;
      for (const NodeId input : node.inputs) {
        ++readers_[input];
        size += sizes_[input];
        has_zeros = has_zeros || may_have_zeros_[input];
      }
      const NodeKind kind = node.kind();
      const bool passes_on = kind == NodeKind::Elementwise || kind == NodeKind::View;
      const bool is_leaf = node.inputs.empty() && kind != NodeKind::Loop && kind != NodeKind::Call;
      const bool is_data = kind == NodeKind::Load && (is_float(node.dtype) || sized.is_overwritten(node));
      sizes_.push_back((passes_on || is_leaf) && !is_data ? std::min(size, most_mask_nodes) : most_mask_nodes);
      const auto is_spread = [this](NodeId id) { return !graph_[id].shape.empty() && is_mask(id); };
      may_have_zeros_.push_back(passes_on &&
                                (has_zeros || (is_float(node.dtype) && std::ranges::any_of(node.inputs, is_spread))));
    }
    for (const graph::Result& result : graph_.results) ++readers_[result.node];
  }

  /// For a choice by a mask: the nodes from one of its values down to a dot that nothing else reads. Otherwise none.
  [[nodiscard]] std::vector<NodeId> path_to_dot(const Node& choice, std::size_t value) const {
    if (!choice.is(Op::Where) || !is_mask(choice.inputs[0]) || graph_[choice.inputs[0]].shape != choice.shape)
      return {};
    std::vector<NodeId> path = {choice.inputs[value]};
    while (readers_[path.back()] == 1 && graph_[path.back()].shape == choice.shape) {
      const Node& node = graph_[path.back()];
      if (node.is(graph::Reducer::Dot)) return is_large(node, shortest_depth) ? path : std::vector<NodeId>();
      if (node.kind() != NodeKind::Elementwise) break;
      const auto next = std::ranges::find_if(node.inputs, [this](NodeId id) {
        return graph_[id].kind() == NodeKind::Elementwise ? !is_mask(id) && !graph_[id].shape.empty()
                                                          : graph_[id].is(graph::Reducer::Dot);
      });
      if (next == node.inputs.end()) break;
      path.push_back(*next);
    }
    return {};
  }

  /// Which factor of a dot a mask may have filled with zeros, or absent.
  [[nodiscard]] int sparse_factor(const Node& node) const {
    if (!node.is(graph::Reducer::Dot) || !is_float(node.dtype) || !is_large(node, shortest_sparse_depth)) return absent;
    return may_have_zeros_[node.inputs[0]] ? 0 : may_have_zeros_[node.inputs[1]] ? 1 : absent;
  }

 private:
  [[nodiscard]] bool is_mask(NodeId id) const {
    return graph_[id].dtype == DType::Bool && sizes_[id] < most_mask_nodes;
  }

  [[nodiscard]] bool is_large(const Node& dot, double depth) const {
    return sized_.size_of(dot.shape) >= fewest_results &&
           sized_.index_of(graph_[dot.inputs[0]].shape[dot.axis()]).estimate() >= depth;
  }

  const SizedGraph& sized_;
  const graph::Graph& graph_;
  std::vector<int> readers_;
  std::vector<int> sizes_;  ///< The nodes under each, up to the most that a mask may have.
  std::vector<bool> may_have_zeros_;
};

}  // namespace

void mask_products(SizedGraph& sized) {
  const graph::Graph& graph = sized.graph;
  if (std::ranges::none_of(graph.nodes, [](const Node& node) { return node.is(graph::Reducer::Dot); })) return;
  const Masks masks(sized);
  sized.graph = rebuilt(graph, [&](graph::GraphBuilder& builder, NodeId id, Node node, const auto& renamed) {
    if (const int factor = masks.sparse_factor(graph[id]); factor != absent) {
      node.as<kind::Reduce>().method = graph::DotMethod::SparseChains;
      std::swap(node.inputs[0], node.inputs[factor]);
    }
    for (const std::size_t value : {1U, 2U}) {
      const std::vector<NodeId> path = masks.path_to_dot(graph[id], value);
      if (path.empty()) continue;
      Node dot = builder[renamed[path.back()]];
      dot.inputs.push_back(value == 1 ? node.inputs[0] : builder.apply(Op::LogicalNot, DType::Bool, {node.inputs[0]}));
      NodeId masked = builder.add(std::move(dot));
      for (std::size_t step = path.size() - 1; step-- > 0;) {
        Node reader = builder[renamed[path[step]]];
        std::ranges::replace(reader.inputs, renamed[path[step + 1]], masked);
        masked = builder.add(std::move(reader));
      }
      node.inputs[value] = masked;
    }
    return builder.add(std::move(node));
  });
}

}  // namespace weft::codegen

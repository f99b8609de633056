#include "codegen/rewrite/lift_concats.hpp"

#include <algorithm>
#include <ranges>

namespace weft::codegen {
namespace {

using graph::absent;
using graph::NodeId;
using graph::NodeKind;

constexpr std::size_t most_copied_ops = 64;

/// The one input of an elementwise node that has axes, or absent if there is none or more.
NodeId only_array_of(const graph::Graph& graph, const graph::Node& node) {
  if (node.kind() != NodeKind::Elementwise) return absent;
  NodeId found = absent;
  for (const NodeId input : node.inputs) {
    if (graph[input].shape.empty()) continue;
    if (found != absent && found != input) return absent;
    found = input;
  }
  return found;
}

NodeId add(graph::Graph& graph, graph::Node node) {
  graph.nodes.push_back(std::move(node));
  return graph.size() - 1;
}

NodeId lifted(graph::Graph& graph, NodeId result) {
  std::vector<NodeId> chain = {result};
  while (chain.size() <= most_copied_ops && only_array_of(graph, graph[chain.back()]) != absent)
    chain.push_back(only_array_of(graph, graph[chain.back()]));
  graph::Node concat = graph[chain.back()];
  chain.pop_back();
  if (concat.kind() != NodeKind::Concat || chain.empty() || chain.size() * concat.inputs.size() > most_copied_ops ||
      concat.inputs.size() > most_compiled_pieces)
    return result;
  for (NodeId& piece : concat.inputs) {
    for (const NodeId step : std::views::reverse(chain)) {
      graph::Node copy = graph[step];
      std::ranges::replace(copy.inputs, only_array_of(graph, copy), piece);
      copy.shape = graph[piece].shape;
      piece = add(graph, std::move(copy));
    }
  }
  concat.dtype = graph[result].dtype;
  return add(graph, std::move(concat));
}

}  // namespace

void lift_concats(SizedGraph& sized) {
  // Several results may share their loops, which is worth more than lifting a concat out of one of them.
  if (sized.graph.results.size() == 1) sized.graph.results[0].node = lifted(sized.graph, sized.graph.results[0].node);
}

}  // namespace weft::codegen

#pragma once

// What the passes from a graph to a graph share.

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/graph.hpp"

namespace weft::codegen {

/// A graph in which each node is what `replace(builder, id, node, renamed)` returns. The node's inputs have their new
/// ids, and `renamed` has those of all earlier nodes. `replace` may add ids to `followed`, which stay valid.
template <class Replace>
graph::Graph rebuilt(const graph::Graph& graph, const Replace& replace,
                     std::vector<graph::NodeId>* followed = nullptr) {
  graph::GraphBuilder builder;
  std::vector<graph::NodeId> renamed;
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    graph::Node node = graph[id];
    for (graph::NodeId& input : node.inputs) input = renamed[input];
    renamed.push_back(replace(builder, id, std::move(node), renamed));
  }
  std::vector<graph::Result> results = graph.results;
  for (graph::Result& result : results) result.node = renamed[result.node];
  return std::move(builder).finish(std::move(results), graph.slot_count, graph.symbol_count,
                                   followed != nullptr ? std::span(*followed) : std::span<graph::NodeId>());
}

/// A view of that shape, whose axis `axes[i]` walks the input's axis `i`. Where that is absent, it reads position 0.
inline graph::NodeId add_view(graph::GraphBuilder& builder, graph::NodeId input, const std::vector<int>& axes,
                              graph::Dims shape) {
  kind::View view;
  for (const int axis : axes) view.reads.push_back({.axis = axis});
  return builder.add({std::move(view), builder[input].dtype, std::move(shape), {input}});
}

/// Whether it is a view that only permutes, stretches and drops axes.
inline bool is_plain_view(const graph::Node& node) {
  return node.kind() == graph::NodeKind::View && std::ranges::all_of(node.reads(), [](const graph::AxisRead& read) {
           return read.start == graph::absent && read.offset == 0;
         });
}

/// False if a stride of 0 or a view shows that the node repeats one value along the axis.
inline bool varies_along(const graph::GraphBuilder& builder, graph::NodeId id, int axis, int levels = 8) {
  const graph::Node& node = builder[id];
  if (node.kind() == graph::NodeKind::Load)
    return node.strides()[axis].is_dense || node.strides()[axis].dim != graph::Dim{0};
  if (node.kind() != graph::NodeKind::View || levels == 0) return true;
  for (int below = 0; const graph::AxisRead& read : node.reads()) {
    const bool is_walked = read.axis == axis || read.window == axis;
    if (is_walked && varies_along(builder, node.inputs[0], below, levels - 1)) return true;
    ++below;
  }
  return false;
}

}  // namespace weft::codegen

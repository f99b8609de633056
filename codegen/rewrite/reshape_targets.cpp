#include "codegen/rewrite/reshape_targets.hpp"

#include <algorithm>
#include <span>

namespace weft::codegen {
namespace {

graph::Memory row_major(graph::Memory memory, std::size_t rank) {
  memory.strides.assign(rank, {.dim = {}, .is_dense = true});
  if (rank > 0) memory.strides.back() = {.dim = {1}};
  return memory;
}

bool is_contiguous_reshape(const SizedGraph& sized, const graph::Result& result) {
  const graph::Node& node = sized.graph[result.node];
  return node.kind() == graph::NodeKind::Reshape &&
         sized.strides_of(result.memory, node.shape) ==
             sized.strides_of(row_major(result.memory, node.shape.size()), node.shape);
}

/// The two parts of a complex target are one array, so they must keep one shape.
bool can_store_inputs(const SizedGraph& sized, std::span<const graph::Result> parts) {
  const auto input_shape = [&](const graph::Result& part) {
    return sized.graph[sized.graph[part.node].inputs[0]].shape;
  };
  return std::ranges::all_of(parts, [&](const graph::Result& part) { return is_contiguous_reshape(sized, part); }) &&
         input_shape(parts.front()) == input_shape(parts.back());
}

void store_input(const graph::Graph& graph, graph::Result& result) {
  result.node = graph[result.node].inputs[0];
  result.memory = row_major(result.memory, graph[result.node].shape.size());
  // Equal positions in the target and in an operand are no longer the same element.
  for (graph::Alias& alias : result.aliases) alias.overlap = std::max(alias.overlap, graph::Overlap::Aligned);
}

}  // namespace

void reshape_targets(SizedGraph& sized) {
  for (std::span rest(sized.graph.results); !rest.empty();) {
    const std::span parts = rest.first(static_cast<std::size_t>(rest[0].memory.parts()));
    while (can_store_inputs(sized, parts)) {
      for (graph::Result& part : parts) store_input(sized.graph, part);
    }
    rest = rest.subspan(parts.size());
  }
}

}  // namespace weft::codegen

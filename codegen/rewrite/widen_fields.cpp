#include "codegen/rewrite/widen_fields.hpp"

#include <algorithm>
#include <utility>

#include "codegen/rewrite/rebuild.hpp"

namespace weft::codegen {
namespace {

using graph::GraphBuilder;
using graph::Node;
using graph::NodeId;
using graph::NodeKind;
using graph::Op;

constexpr int deepest_field = 5;
constexpr std::size_t most_fields = 4;

bool is_bitwise(const Node& node) { return node.is(Op::RightShift) || node.is(Op::BitwiseAnd); }

/// Whether the node gives the same numbers from wider inputs.
bool can_be_wide(const Node& node) {
  return is_bitwise(node) || node.kind() == NodeKind::View || node.kind() == NodeKind::Reshape ||
         (node.kind() == NodeKind::Concat && node.inputs.size() <= most_fields);
}

bool has_fields(const GraphBuilder& builder, NodeId id, int depth) {
  const Node& node = builder[id];
  const auto is_in = [&](NodeId input) { return has_fields(builder, input, depth - 1); };
  return depth > 0 && can_be_wide(node) && (is_bitwise(node) || std::ranges::any_of(node.inputs, is_in));
}

NodeId add_wide(GraphBuilder& builder, NodeId id, int depth) {
  Node node = builder[id];
  if (!has_fields(builder, id, depth))
    return builder.add({kind::Elementwise{Op::Cast}, DType::Int32, node.shape, {id}});
  for (NodeId& input : node.inputs) input = add_wide(builder, input, depth - 1);
  node.dtype = DType::Int32;
  return builder.add(std::move(node));
}

}  // namespace

void widen_fields(SizedGraph& sized) {
  const auto shifts_bytes = [](const Node& node) { return node.is(Op::RightShift) && node.dtype == DType::UInt8; };
  if (std::ranges::none_of(sized.graph.nodes, shifts_bytes)) return;
  sized.graph = rebuilt(sized.graph, [](GraphBuilder& builder, NodeId, Node node, const auto&) {
    if (node.is(Op::Cast) && node.dtype == DType::Float32 && builder[node.inputs[0]].dtype == DType::UInt8 &&
        has_fields(builder, node.inputs[0], deepest_field))
      node.inputs[0] = add_wide(builder, node.inputs[0], deepest_field);
    return builder.add(std::move(node));
  });
}

}  // namespace weft::codegen

#include "codegen/rewrite/narrow_borders.hpp"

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

bool is_zeros(const GraphBuilder& builder, const Node& node) {
  if (node.kind() == NodeKind::View) return is_zeros(builder, builder[node.inputs[0]]);
  return node.kind() == NodeKind::Constant && node.as<kind::Constant>().bits == 0;
}

NodeId add_narrowed(GraphBuilder& builder, Node concat) {
  const auto is_cast = [&](NodeId piece) { return builder[piece].is(Op::Cast); };
  const auto source_of = [&](NodeId cast) { return builder[cast].inputs[0]; };
  const auto first = std::ranges::find_if(concat.inputs, is_cast);
  const DType wide = concat.dtype, narrow = first != concat.inputs.end() ? builder[source_of(*first)].dtype : wide;
  const auto fits = [&](NodeId piece) {
    return is_cast(piece) ? builder[source_of(piece)].dtype == narrow : is_zeros(builder, builder[piece]);
  };
  if (!is_integer(narrow) || size_of(narrow) >= size_of(wide) || !std::ranges::all_of(concat.inputs, fits))
    return builder.add(std::move(concat));
  const NodeId zero = builder.add({kind::Constant(), narrow});
  for (NodeId& piece : concat.inputs)
    piece = is_cast(piece) ? source_of(piece) : add_view(builder, zero, {}, builder[piece].shape);
  concat.dtype = narrow;
  const NodeId joined = builder.add(concat);
  return builder.add({kind::Elementwise{Op::Cast}, wide, concat.shape, {joined}});
}

}  // namespace

void narrow_borders(SizedGraph& sized) {
  const auto multiplies = [](const Node& node) { return node.is(graph::Reducer::Dot) && is_integer(node.dtype); };
  if (std::ranges::none_of(sized.graph.nodes, multiplies)) return;
  sized.graph = rebuilt(sized.graph, [](GraphBuilder& builder, NodeId, Node node, const auto&) {
    const bool joins_integers = node.kind() == NodeKind::Concat && is_integer(node.dtype);
    return joins_integers ? add_narrowed(builder, std::move(node)) : builder.add(std::move(node));
  });
}

}  // namespace weft::codegen

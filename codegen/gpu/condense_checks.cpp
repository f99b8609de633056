#include "codegen/gpu/condense_checks.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "codegen/rewrite/rebuild.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::codegen::gpu {
namespace {

using graph::NodeId;
using graph::Op;

NodeId worst_index(graph::GraphBuilder& builder, NodeId indices, NodeId extent) {
  constexpr DType word = DType::UInt64;
  const DType dtype = builder[indices].dtype;
  const NodeId index = builder.cast(indices, word);
  const NodeId limit = builder.cast(extent, word);
  const auto shifted = [&](NodeId x) { return is_signed(dtype) ? builder.apply(Op::Add, word, {x, limit}) : x; };
  const NodeId is_within = builder.apply(Op::Less, DType::Bool, {shifted(index), shifted(limit)});
  NodeId worst = builder.apply(Op::Where, word, {is_within, builder.constant(word, 0), index});
  graph::Dims shape = builder[worst].shape;
  if (shape.size() > 1 &&
      std::ranges::none_of(shape, &graph::Dim::is_symbol)) {  // Each axis would take a launch or two.
    const Shape extents = shape_of(shape);
    const graph::AxisGroup all{shape.size(), 1};
    shape = {graph::Dim{std::reduce(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies())}};
    worst = builder.add({kind::Reshape{{all}}, word, shape, {worst}});
  }
  while (!shape.empty()) {
    shape.pop_back();
    worst = builder.add(
        {kind::Reduce{.reducer = graph::Reducer::Max, .axis = static_cast<int>(shape.size())}, word, shape, {worst}});
  }
  return builder.cast(worst, dtype);
}

}  // namespace

graph::Graph condense_checks(const graph::Graph& graph) {
  return rebuilt(graph, [](graph::GraphBuilder& builder, NodeId /*id*/, graph::Node node, const auto& /*renamed*/) {
    if (node.is(calls::check_index)) node.inputs[0] = worst_index(builder, node.inputs[0], node.inputs[1]);
    if (auto* const call = std::get_if<kind::Call>(&node.attributes)) call->never_throws = false;
    return builder.add_apart(std::move(node));
  });
}

}  // namespace weft::codegen::gpu

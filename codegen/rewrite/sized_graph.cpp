#include "codegen/rewrite/sized_graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "codegen/ir/strides.hpp"

namespace weft::codegen {
namespace {

constexpr double typical_extent = 1024;
constexpr double typical_step = 8;

}  // namespace

SizedGraph::SizedGraph(graph::Graph source, const graph::Assumptions& assumed)
    : graph(std::move(source)), starts(assumed.starts), narrow_pads(assumed.narrow_pads) {
  for (int symbol = 0; symbol < graph.symbol_count; ++symbol) symbols.push_back(Index::symbol(symbol, typical_extent));
  const auto estimate = [this](graph::Dim dim, double value) {
    if (dim.is_symbol) symbols[dim.value] = Index::symbol(static_cast<int>(dim.value), value);
  };
  // Strides that are not known are taken to be in row-major order, with gaps.
  const auto estimate_strides = [&](std::span<const graph::Stride> strides) {
    auto later_axes = static_cast<double>(strides.size());
    for (const graph::Stride& stride : strides)
      estimate(stride.dim, typical_step * std::pow(typical_extent, --later_axes));
  };
  for (const graph::Node& node : graph.nodes) {
    estimate_strides(node.strides());
    for (const graph::AxisRead& read : node.reads()) estimate(read.step, typical_step);
  }
  for (const graph::Result& result : graph.results) estimate_strides(result.memory.strides);
  for (int symbol = 0; const graph::Assumptions::Symbol& known : assumed.symbols) {
    if (known.estimate > 0)
      symbols[symbol] =
          Index::symbol(symbol, static_cast<double>(known.estimate), known.highest > 0 ? known.highest : -1);
    ++symbol;
  }
  for (int symbol = 0; const graph::Assumptions::Symbol& known : assumed.symbols) {
    if (known.base != graph::absent) symbols[symbol] = symbols[known.base] + known.offset;
    ++symbol;
  }
}

std::vector<Index> SizedGraph::extents_of(const graph::Dims& shape) const {
  std::vector<Index> extents;
  for (const graph::Dim dim : shape) extents.push_back(index_of(dim));
  return extents;
}

std::vector<Index> SizedGraph::strides_of(const graph::Memory& memory, const graph::Dims& shape) const {
  std::vector<Index> strides(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const graph::Stride& stride = memory.strides[axis];
    strides[axis] =
        stride.is_dense ? strides[axis + 1] * index_of(shape[axis + 1]) : index_of(stride.dim) * memory.parts();
  }
  return strides;
}

bool SizedGraph::is_row_major(const graph::Memory& memory, const graph::Dims& shape) const {
  return memory.part == graph::Part::Whole && strides_of(memory, shape) == dense_strides(extents_of(shape));
}

bool SizedGraph::is_overwritten(const graph::Node& node) const {
  const auto overlaps = [&](const graph::Result& result) {
    return overlap_with(result, node.slot()) != graph::Overlap::None;
  };
  return node.kind() == graph::NodeKind::Load && std::ranges::any_of(graph.results, overlaps);
}

graph::NodeId SizedGraph::without_broadcasts(graph::NodeId id) const {
  while (graph[id].kind() == graph::NodeKind::View &&
         size_of(graph[id].shape) >= size_of(graph[graph[id].inputs[0]].shape))
    id = graph[id].inputs[0];
  return id;
}

graph::Dim SizedGraph::dim_of(const Index& index) {
  if (const std::optional<std::int64_t> value = index.constant()) return {*value};
  if (std::ranges::count(symbols, index) == 0) symbols.push_back(index);
  return graph::Dim::symbol(static_cast<int>(std::ranges::find(symbols, index) - symbols.begin()));
}

}  // namespace weft::codegen

#pragma once

#include <vector>

#include "codegen/ir/index.hpp"
#include "graph/graph.hpp"

namespace weft::codegen {

/// A graph, with an index expression for each of its symbols. The compiler adds symbols for sizes that it derives.
struct SizedGraph {
  /// A symbol for which nothing is assumed gets an estimate from its place in the graph.
  explicit SizedGraph(graph::Graph source, const graph::Assumptions& assumed = {});

  [[nodiscard]] Index index_of(graph::Dim dim) const { return dim.is_symbol ? symbols[dim.value] : Index(dim.value); }
  [[nodiscard]] std::vector<Index> extents_of(const graph::Dims& shape) const;
  /// An estimate of the elements in a shape.
  [[nodiscard]] double size_of(const graph::Dims& shape) const { return product_of(extents_of(shape)).estimate(); }
  /// In the numbers that are loaded or stored, of which a complex element has two.
  [[nodiscard]] std::vector<Index> strides_of(const graph::Memory& memory, const graph::Dims& shape) const;
  [[nodiscard]] bool is_row_major(const graph::Memory& memory, const graph::Dims& shape) const;
  /// Whether the node loads an operand that some target overlaps.
  [[nodiscard]] bool is_overwritten(const graph::Node& node) const;
  /// What the node is a view of, through all views that have no fewer elements than what they read.
  [[nodiscard]] graph::NodeId without_broadcasts(graph::NodeId id) const;
  /// A constant, or a symbol that stands for the index.
  graph::Dim dim_of(const Index& index);

  graph::Graph graph;
  std::vector<Index> symbols;
  std::vector<graph::Assumptions::Start> starts;
  std::vector<graph::Slot> narrow_pads;
};

}  // namespace weft::codegen

#pragma once

#include <vector>

#include "codegen/ir/index.hpp"
#include "graph/graph.hpp"

namespace weft::codegen {

/// A graph, with an index expression for each of its symbols. The compiler adds symbols for sizes that it derives.
struct SizedGraph {
  /// Gives each symbol an estimate that depends on its place in the graph alone, so that a plan follows from its key.
  explicit SizedGraph(graph::Graph source);

  [[nodiscard]] Index index_of(graph::Dim dim) const { return dim.is_symbol ? symbols[dim.value] : Index(dim.value); }
  [[nodiscard]] std::vector<Index> extents_of(const graph::Dims& shape) const;
  /// In the numbers that are loaded or stored, of which a complex element has two.
  [[nodiscard]] std::vector<Index> strides_of(const graph::Memory& memory, const graph::Dims& shape) const;
  [[nodiscard]] bool is_row_major(const graph::Memory& memory, const graph::Dims& shape) const;
  /// Whether the node loads an operand that some target overlaps.
  [[nodiscard]] bool is_overwritten(const graph::Node& node) const;
  /// A constant, or a symbol that stands for the index.
  graph::Dim dim_of(const Index& index);

  graph::Graph graph;
  std::vector<Index> symbols;
};

}  // namespace weft::codegen

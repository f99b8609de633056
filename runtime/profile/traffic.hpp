#pragma once

// How much of each array an evaluation touches. A gather, a slice of a formula and a search read only a part of an
// operand, and a scatter in place writes only a part of its target.

#include <vector>

#include "graph/graph.hpp"

namespace weft::profile {

[[nodiscard]] double elements_in(const graph::Dims& shape);

/// Counts of elements. Indices are taken to be distinct, as far as their axis has room.
struct Traffic {
  explicit Traffic(const graph::Graph& exact);

  std::vector<double> needed;   ///< By node.
  std::vector<double> written;  ///< By result.
  std::vector<double> updated;  ///< By result: those that are read first, as by a scatter that adds in place.
};

}  // namespace weft::profile

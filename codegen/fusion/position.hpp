#pragma once

// How a position in a node maps to a position in its input.

#include <vector>

#include "codegen/fusion/sized_graph.hpp"

namespace weft::codegen {

using Position = std::vector<Index>;

/// Where a view or a reshape reads its input.
[[nodiscard]] Position input_position(const SizedGraph& sized, const graph::Node& node, const Position& position);

}  // namespace weft::codegen

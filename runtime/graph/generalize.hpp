#pragma once

#include <cstdint>
#include <vector>

#include "runtime/graph/graph.hpp"

namespace weft::graph {

/// What a generic graph still assumes about memory.
enum class Assume : std::uint8_t {
  Order,    ///< Which strides are 0 or 1, and which axes follow each other without a gap.
  Nothing,  ///< Any strides.
};

struct Generic {
  Graph graph;
  std::vector<std::int64_t> symbols;  ///< The values that give back the original graph.
};

/// Replaces the extents of a graph without symbols by symbols. Extents share one only where the wiring makes them
/// equal, never because their values agree, so every shape of one expression gives the same graph.
[[nodiscard]] Generic generalize(const Graph& exact, Assume assume);

}  // namespace weft::graph

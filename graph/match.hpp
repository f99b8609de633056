#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace weft::graph {

/// How a plan for one graph can compute another.
struct Match {
  std::vector<std::int64_t> symbols;
  std::vector<Slot> slots;     ///< The exact graph's slot for each of the general one's.
  bool covers_overlap = true;  ///< Whether the plan is safe under the exact graph's aliases.
};

/// Whether `general`, with some values for its symbols, computes what `exact` does. Comparing encodings is not enough
/// for that: an extent of 1 needs no broadcast and has no stride, and two operands may turn out to be one.
[[nodiscard]] std::optional<Match> match(const Graph& general, const Graph& exact);

/// Equal for graphs that may match.
[[nodiscard]] std::uint64_t family_of(const Graph& graph);

}  // namespace weft::graph

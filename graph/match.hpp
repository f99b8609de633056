#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace weft::graph {

/// How a plan for one graph can compute another.
struct Match {
  std::vector<std::int64_t> symbols;
  std::vector<Slot> slots;         ///< The exact graph's slot for each of the general one's.
  bool covers_overlap = true;      ///< Whether the plan is safe under the exact graph's aliases.
  bool keeps_slots = false;        ///< Whether both graphs number their slots alike.
  std::vector<NodeId> partners{};  ///< The exact graph's node for each of the general one's.
};

/// The value of a symbol that has none yet.
inline constexpr std::int64_t unbound = INT64_MIN;

/// Gives a symbol its value. False if it has another, or is another constant.
[[nodiscard]] inline bool bind(Dim general, std::int64_t exact, std::span<std::int64_t> symbols) {
  if (!general.is_symbol) return general.value == exact;
  std::int64_t& value = symbols[static_cast<std::size_t>(general.value)];
  if (value == unbound) value = exact;
  return value == exact;
}

/// The same for the strides of an array. An axis of extent 1 fits any constant, and binds its symbol only if a dense
/// stride depends on that.
[[nodiscard]] inline bool bind_strides(std::span<const Stride> general, std::span<const std::int64_t> shape,
                                       std::span<const std::int64_t> exact, std::span<std::int64_t> symbols) {
  std::int64_t dense = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const auto& [dim, is_dense] = general[axis];
    if (shape[axis] == 1 && (axis == 0 || !general[axis - 1].is_dense)) continue;
    const std::int64_t assumed = is_dense ? dense : dim.is_symbol ? exact[axis] : dim.value;
    if (dim.is_symbol ? !bind(dim, exact[axis], symbols) : assumed != exact[axis] && shape[axis] > 1) return false;
    if (__builtin_mul_overflow(assumed, shape[axis], &dense)) return false;
  }
  return true;
}

/// Gives the unbound symbols values that keep the graph's ties.
void bind_the_rest(const Graph& general, std::span<std::int64_t> symbols);

/// Whether `general`, with some values for its symbols, computes what `exact` does. Comparing encodings is not enough
/// for that: an extent of 1 needs no broadcast and has no stride, and two operands may turn out to be one.
[[nodiscard]] std::optional<Match> match(const Graph& general, const Graph& exact);

/// Equal for graphs that may match.
[[nodiscard]] std::uint64_t family_of(const Graph& graph);

}  // namespace weft::graph

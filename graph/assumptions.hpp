#pragma once

// A generic plan that knows nothing of its sizes cannot unroll a window, or see that a slice lacks only a border. So it
// assumes that what has not changed will not, and a call that breaks an assumption takes another plan.
//
//   seen:    x[100, 3] padded to [106, 3],  x[250, 3] padded to [256, 3]
//   graph:   x[n, 3] padded to [n + 6, 3],  tuned for n = 256

#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace weft::graph {

inline constexpr std::int64_t longest_short_axis = 8;

/// Which of the sizes that have never changed are taken to stay, from most to least.
enum class Keep : std::uint8_t {
  All,
  ShortAxes,  ///< As Borders, and the short extents and strides, but for a result's first axis.
  Borders,    ///< Windows and steps, the widths of pads and margins, and which sizes have changed together.
  Nothing,
};

using SymbolValues = std::vector<std::int64_t>;

/// Turns some symbols of a graph from `generalize` into constants, and ties others together. The result fits each of
/// the calls that were `seen`, and is tuned for the last.
[[nodiscard]] Graph with_assumptions(Graph generic, std::span<const SymbolValues> seen, Keep keep,
                                     std::int64_t longest_kept = longest_short_axis);

/// The windows, steps and short reduced rows among the symbols, with 0 for the others. Empty if there are none. A plan
/// that unrolls them is many times faster, so calls that differ in them are best not given the same plan.
[[nodiscard]] SymbolValues short_sizes_of(const Graph& generic, const SymbolValues& symbols);

/// Assumes of each mirrored or wrapped pad that it stays narrower than its axis, if it was in all that were seen.
void assume_narrow_pads(Graph& generic, std::span<const SymbolValues> seen);

/// The elements of its largest operand or result.
[[nodiscard]] double largest_array(const Graph& generic, std::span<const std::int64_t> symbols);
/// Any plan is quick on small arrays, so plans are tuned for this many elements at least.
inline constexpr double least_tuned_size = 1 << 20;

/// Whether the values keep the graph's assumptions, and both sides of each reshape hold as many elements.
[[nodiscard]] bool holds_at(const Graph& generic, std::span<const std::int64_t> symbols);

}  // namespace weft::graph

#pragma once

// The elements of a node that some views read, and what they need of the node's inputs. See narrow.hpp.

#include <cstddef>
#include <vector>

#include "graph/graph.hpp"

namespace weft::graph {

/// What one view does to one axis, other than walk all of it.
struct Cut {
  AxisRead read;
  Dim extent;  ///< Afterwards. It is 1 at a fixed position.

  /// Each read of each view has a slot of its own for its start.
  friend bool operator==(const Cut& a, const Cut& b) { return a.read.start == b.read.start; }
};

struct RegionAxis {
  std::vector<Cut> cuts;  ///< In the order in which they apply.
  int tied_to = absent;   ///< On a diagonal: the first of the axes that move together, unless this is that one.

  friend bool operator==(const RegionAxis&, const RegionAxis&) = default;
};

/// One entry for each axis of the node. The region's array keeps them all, and a tied one has extent 1.
using Region = std::vector<RegionAxis>;

[[nodiscard]] bool is_whole(const Region& region);
/// The shape of the region's array, in a node of this shape.
[[nodiscard]] Dims shape_within(Dims shape, const Region& region);
/// About what fraction of the node's elements the region holds. It is a guess where extents are symbols.
[[nodiscard]] double share_of(const Dims& shape, const Region& region);

/// A region in two steps: what a node can compute by itself, and what is then cut out of that.
struct RegionSteps {
  Region computed, rest;
};
[[nodiscard]] RegionSteps steps_to(const Node& node, const Region& region);

/// What a region that the node can compute needs of one of its inputs.
[[nodiscard]] Region region_of_input(const Graph& graph, const Node& node, const Region& region, std::size_t number);

/// The reads with which a view or a gather makes its region's array out of that of its first input.
[[nodiscard]] std::vector<AxisRead> reads_within(const Node& node, const Region& region);

}  // namespace weft::graph

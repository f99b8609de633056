#pragma once

// The gradient of a view. It puts the view's cotangent back where the view read, using only reads, so it fuses.

#include <cstdint>
#include <vector>

#include "frontend/gradient/algebra.hpp"

namespace weft::autodiff {

/// How a view reads one axis of its input: at `start`, plus `step * index[axis]` for each walk.
struct AxisPlacement {
  struct Walk {
    std::int64_t axis, step;
  };

  std::int64_t start = 0;
  std::vector<Walk> walks{};
  runtime::Edge edge = runtime::Edge::None;  ///< Goes with one walk of step 1, and a start as in AxisMap.
};
/// One for each axis of the input.
using Placement = std::vector<AxisPlacement>;

/// A cotangent that is zero outside a box.
struct Piece {
  NodeRef values;
  Strides origin;  ///< Of the box, on each axis.
};

/// An indexed axis counts as read at 0.
[[nodiscard]] Placement placement_of(const runtime::IndexMap& map, std::size_t rank);

/// A bit for each axis along which a node only repeats.
[[nodiscard]] std::uint64_t repeated_axes(const Node& node);

/// The cotangent of an input of that shape. The view's is not empty.
[[nodiscard]] Piece place(NodeRef cotangent, Placement placement, const Shape& input);

}  // namespace weft::autodiff

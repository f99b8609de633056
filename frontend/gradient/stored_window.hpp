#pragma once

// A view of a tensor keeps only an address and strides. This works out from those what it reads, so that views cost
// nothing more in a program that takes no gradient.

#include "frontend/gradient/placement.hpp"

namespace weft::autodiff {

/// Whether a gradient passes from one stored node to some element of another.
[[nodiscard]] bool reads_from(const Node& window, const Node& input);

/// The cotangent of such an input, which does not overlap itself, from the window's.
[[nodiscard]] Piece place_window(const NodeRef& cotangent, const Node& window, const Node& input);

/// A stored node without its axes of stride 0, and with the others in the order of memory.
struct CompactWindow {
  NodeRef node;
  Axes axes;  ///< Where each of its axes was.
};
/// Only the axes of `droppable` are left out.
[[nodiscard]] CompactWindow compact(const Node& window, std::uint64_t droppable = UINT64_MAX);

/// How many elements the first of `window` lies after that of `base`.
[[nodiscard]] std::int64_t offset_from(const Node& base, const Node& window);

}  // namespace weft::autodiff

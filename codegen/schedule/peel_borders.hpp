#pragma once

// Padding clamps each index and chooses between the border and the values. Away from the ends of a row all that is
// known in advance, so the middle runs in a loop without it, and the ends take one element at a time.
//
//   for i < n: y[i] = x[max(i - 1, 0)] + x[i]   ->   for i < 1: y[i] = x[max(i - 1, 0)] + x[i]
//                                                    for 1 <= i < n, in vectors: y[i] = x[i - 1] + x[i]

#include <optional>

#include "codegen/stages/stage.hpp"

namespace weft::codegen {

/// Whether the clamps and choices of the stage matter only within a few elements of the ends of each axis.
[[nodiscard]] bool has_thin_borders(const Stage& stage);

/// Expects a sweep of a stage with thin borders. Gives nothing if its vector loop has no border.
[[nodiscard]] std::optional<Block> peel_borders(const Sweep& sweep, Staging& staging);

}  // namespace weft::codegen

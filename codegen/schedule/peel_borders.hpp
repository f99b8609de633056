#pragma once

// Padding clamps each index and chooses between the border and the values. Away from the ends of a row all that is
// known in advance, so the middle runs in loops without it, which can then merge with those of a pixel's channels.
//
//   for i < n, c < 3: y[i, c] = x[max(i - 1, 0), c]   ->   for i < 1, c < 3: y[i, c] = x[max(i - 1, 0), c]
//                                                          for 1 <= i < n, c < 3: y[i, c] = x[i - 1, c]

#include <optional>
#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen {

/// For each axis, whether the clamps and choices of the stage matter only within a few elements of its ends.
[[nodiscard]] std::vector<bool> find_thin_borders(const Stage& stage);

struct Peeled {
  Loop sides;  ///< Goes around `ends`, so that both share their code.
  Stage ends, middle;
};

/// Splits the stage along the axis that its vectors would walk. Gives nothing unless that has a thin border.
[[nodiscard]] std::optional<Peeled> peel_borders(const Stage& stage, Staging& staging);

}  // namespace weft::codegen

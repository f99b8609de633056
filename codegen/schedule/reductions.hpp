#pragma once

// The loops of a stage that reduces. A scan is one that stores its running value at every step.

#include "codegen/fusion/stage.hpp"
#include "codegen/schedule/choose_lanes.hpp"

namespace weft::codegen {

/// One sweep, with the running values in registers. Expects any vector axis to be the stage's last.
[[nodiscard]] Sweep reduce_in_registers(const Stage& stage, const LaneChoice& choice, const Staging& staging);

/// For each strip of the last axis, three sweeps over running values in scratch: one clears them, one takes in the
/// input row by row, and one joins the logical lanes. Adds the scratch arrays to `staging`.
[[nodiscard]] Block reduce_in_memory(Stage stage, const LaneChoice& choice, Staging& staging);

}  // namespace weft::codegen

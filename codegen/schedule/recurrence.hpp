#pragma once

// The loops of a stage that carries states. The lanes run across its other axes, in one of three ways:
//
//   in registers:  for i, in vectors: for t: h = f(h, x[t, i])
//   by rows:       for t: for i, in vectors: h[i] = f(h[i], x[t, i])              for long rows of x[t, i]
//   transposed:    for a block of t: copy = transpose(x[i, t]); in registers      where the steps are contiguous

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Whether a scan of floats, each of whose steps waits for the last, has contiguous steps and rows enough for the
/// lanes.
[[nodiscard]] bool is_faster_transposed(const Stage& scan, const std::vector<Array>& arrays,
                                        const runtime::Target& target);
/// A scan, with its running value as a state.
[[nodiscard]] Stage as_recurrence(Stage scan, const Staging& staging);

/// The first way, with one lane.
[[nodiscard]] Sweep fold_of_recurrence(const Stage& stage);

[[nodiscard]] Block schedule_recurrence(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser);

}  // namespace weft::codegen

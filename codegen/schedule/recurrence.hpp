#pragma once

// The loops of a stage that carries states. The lanes run across its other axes, in one of three ways:
//
//   in registers:  for i, in vectors: for t: h = f(h, x[t, i])
//   by rows:       for t: for i, in vectors: h[i] = f(h[i], x[t, i])              for long rows of x[t, i]
//   transposed:    for a block of t: copy = transpose(x[i, t]); in registers      where the steps are contiguous

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// The first way, with one lane.
[[nodiscard]] Sweep fold_of_recurrence(const Stage& stage);

[[nodiscard]] Block schedule_recurrence(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser);

}  // namespace weft::codegen

#pragma once

#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen {

/// Orders a stage's axes by stride, drops those of extent 1, and joins neighbours that every access walks as one evenly
/// spaced run, so that they are long enough to vectorise. Accesses lose their positions, and keep their offsets.
///
///   for i < 64: for j < 3: y[3 * i + j] = x[3 * i + j]   ->   for j < 192: y[j] = x[j]
void merge_loops(Stage& stage, const std::vector<Array>& arrays);

}  // namespace weft::codegen

#pragma once

// Before and after:
//
//     x = routine linalg.solve2 a, b   =>   for each matrix, in one stage:  swap = |a00| < |a10|;  ...;  x1 = ...;  x0
//     = ...

#include "codegen/stages/find_stages.hpp"

namespace weft::codegen {

/// Replaces weft::linalg's Calls for small matrices by their arithmetic, so that the lanes lie across the batch, and
/// what makes the matrices fuses into it. On a CPU a short batch keeps its Call, which costs no time to compile.
/// It renumbers the nodes, and with them `overrides.recomputed`.
void expand_small_matrices(SizedGraph& sized, bool is_for_gpu, StageOverrides& overrides);

}  // namespace weft::codegen

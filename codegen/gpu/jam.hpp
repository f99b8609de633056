#pragma once

// Unroll-and-jam. A thread that takes several positions of an outer loop at once computes what they share only once,
// and reaches their elements at constant distances.
//
//     for i, c in 0..3: out[i, c] = w(i) * x[i, c]   =>   for i: t = w(i); out[i, 0] = t * x[i, 0]; out[i, 1] = ...

#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen::gpu {

/// An axis of at most four positions, such as that of colours, which is worth unrolling. Absent if there is none.
[[nodiscard]] int short_axis_of(const Stage& stage, const std::vector<Array>& arrays);
void jam_short_axis(Stage& stage, const std::vector<Array>& arrays);

/// Whether a map reads several arrays, or one at several places, along both of its inner loops.
[[nodiscard]] bool is_stencil(const Stage& stage);

/// Unrolls a stencil so that each thread takes several rows of one column. A second stage takes any rows left over.
[[nodiscard]] std::vector<Stage> jam_rows(const Stage& stencil, int threads);

}  // namespace weft::codegen::gpu

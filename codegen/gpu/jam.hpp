#pragma once

// A thread that takes several positions of an outer loop at once computes what they share only once, and reaches their
// elements at constant distances.

#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen::gpu {

/// A very short axis, such as that of colours or coordinates, along which that gains. Absent if there is none.
[[nodiscard]] int short_axis_of(const Stage& stage, const std::vector<Array>& arrays);
void jam_short_axis(Stage& stage, const std::vector<Array>& arrays);

/// Whether a map reads several arrays, or one at several places, along both of its inner loops.
[[nodiscard]] bool is_stencil(const Stage& stage);

/// A stencil in which each thread takes some rows of one column, and then one for the rows that are left over, if any.
[[nodiscard]] std::vector<Stage> jam_rows(const Stage& stencil, int threads);

}  // namespace weft::codegen::gpu

#pragma once

// Before and after:
//
//     for k in 0..12: out[k] = f(x[k / 4, k % 4])   =>   for i in 0..3, j in 0..4: out[4 * i + j] = f(x[i, j])

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Where a reshape is stored to a contiguous target, stores its input to the same memory instead. Loops then follow the
/// axes of the computation, and need no division to find them.
void reshape_targets(SizedGraph& sized);

}  // namespace weft::codegen

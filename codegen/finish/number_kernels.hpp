#pragma once

#include "codegen/ir/loops.hpp"

namespace weft::codegen {

/// Groups the nests into the kernels that `explain` and the profiler count. A kernel is one pass over the data: a nest,
/// together with the small nests that prepare for it or finish it, such as the one that adds up the blocks of a sum.
/// Nests that fill the pieces of one array are one pass too.
///
///     for b: blocks[b] = sum(part b of x)   =>   kernel 0
///     total = sum(blocks)                        finishes kernel 0
///     for i: out[i] = x[i] / total               kernel 1
void number_kernels(LoopPlan& plan);

}  // namespace weft::codegen

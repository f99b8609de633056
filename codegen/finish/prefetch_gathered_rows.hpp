#pragma once

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Where a loop reads or updates rows of a large array that indices choose, has it fetch the row of a later index
/// meanwhile. The CPU cannot foresee those addresses, and would wait for memory at the start of each row.
///
///     for i, j: out[i, j] = x[ids[i], j]   =>   for i, j: prefetch x[ids[min(i + 8, n - 1)], j]
///                                                         out[i, j] = x[ids[i], j]
void prefetch_gathered_rows(LoopPlan& plan, const runtime::Target& target);

}  // namespace weft::codegen

#pragma once

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Where a loop reads or updates rows of a large array that indices choose, has it fetch the row of a later index
/// meanwhile. The CPU cannot foresee those addresses, and would wait for memory at the start of each row.
void prefetch_gathered_rows(LoopPlan& plan, const runtime::Target& target);

}  // namespace weft::codegen

#pragma once

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// For the windows of a loop's step, which are in the cache. A row whose border is peeled off starts within a cache
/// line, so each vector would straddle two, which halves the speed of loads and stores there.
///
///     for 1 <= i < n, by vectors   =>   for 1 <= i < 16, masked;  for 16 <= i < n, by vectors
void align_stores(LoopPlan& plan, const runtime::Target& target);

}  // namespace weft::codegen

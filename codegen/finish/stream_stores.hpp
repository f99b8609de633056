#pragma once

// Before and after:
//
//     for i: out[i] = a[i] + b[i]   =>   for i: out[i] = a[i] + b[i], with non-temporal stores

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Marks the stores to targets that would leave the cache before anyone could read them. Such a store need not fetch
/// its cache line first, which saves a pass over the target. A target that is also an operand has been fetched anyway.
void stream_stores(LoopPlan& plan, const graph::Graph& graph, const runtime::Target& target, Chooser& chooser);

}  // namespace weft::codegen

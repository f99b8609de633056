#pragma once

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Where a large target mostly keeps its own elements, tests the mask first, and touches only the vectors or the rows
/// that it changes.
///
///   for i: x[i] = where(m[i], v, x[i])   ->   for i: if m[i] in any lane: x[i] = where(m[i], v, x[i])
void skip_unchanged(LoopPlan& plan, const graph::Graph& graph, const runtime::Target& target, Chooser& chooser);

}  // namespace weft::codegen

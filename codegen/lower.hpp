#pragma once

#include "codegen/ir/loops.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/process/target.hpp"

namespace weft::codegen {

/// All the passes from a graph to loops. The result depends on nothing but the arguments.
[[nodiscard]] LoopPlan lower(const graph::Graph& graph, const runtime::Target& target);

}  // namespace weft::codegen

#pragma once

// The way of a graph through codegen/. Each folder includes only those above it.
//
//   ir/        Indices, bodies, loops and choices, which all the rest are written in
//   rewrite/   From a graph to a simpler graph
//   stages/    Which values get loops of their own; the rest are inlined
//   fusion/    Which stages share a nest, and the size of its tiles
//   schedule/  The order of each stage's loops, and its vectors
//   gpu/       What differs in those four for a GPU
//   cost/      The predicted time of a plan, and the search for a faster one
//   finish/    From loops to better loops
//   describe/  What the runtime and people are told of a plan
//
// llvm/ then emits the loops.

#include "codegen/describe/pass_printer.hpp"
#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"
#include "graph/graph.hpp"

namespace weft::codegen {

/// All the passes from a graph to loops. The result depends on nothing but the arguments. Given Choices, even none, it
/// lists all that it makes in the plan, and throws Error if one of the given ones is not valid.
[[nodiscard]] LoopPlan lower(const graph::Graph& graph, const runtime::Target& target, Chooser chooser = Chooser(),
                             PassPrinter print = PassPrinter());

}  // namespace weft::codegen

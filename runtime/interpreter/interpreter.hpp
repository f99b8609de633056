#pragma once

#include <cstdint>
#include <span>

#include "graph/graph.hpp"

namespace weft::runtime {

/// Evaluates a graph without symbols, node by node, and then writes its results. It is kept plain, since it is the
/// oracle for the compiler: its bits are those of a kernel for a target with or without FMA.
void interpret(const graph::Graph& graph, std::span<const std::uint64_t> arguments, bool has_fma);

}  // namespace weft::runtime

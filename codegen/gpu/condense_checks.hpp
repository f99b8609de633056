#pragma once

#include "graph/graph.hpp"

namespace weft::codegen::gpu {

/// Only the host can throw, so a check of indices reports to it. This gives the check one index in place of all: one
/// that is out of range, or else 0. Expects reductions not to be split yet.
[[nodiscard]] graph::Graph condense_checks(const graph::Graph& graph);

}  // namespace weft::codegen::gpu

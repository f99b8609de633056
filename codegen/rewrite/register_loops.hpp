#pragma once

#include "graph/loops/scopes.hpp"

namespace weft::codegen {

/// Whether a loop can be one stage, with its states in registers: no element of a state depends on another position,
/// and nothing in a step needs loops of its own. States of rank 0 may go with those of one other shape.
[[nodiscard]] bool fits_registers(const graph::Graph& graph, const graph::LoopParts& loop);

}  // namespace weft::codegen

#pragma once

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Joins integers before they are widened, so that a product that reads them from scratch sees that they are narrow.
///
///     concat(0, int32(bytes), 0)   ->   int32(concat(0, bytes, 0))
void narrow_borders(SizedGraph& sized);

}  // namespace weft::codegen

#pragma once

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Where fields of bytes become floats, widens each byte once and takes its fields in the floats' own lanes.
///
///     float32(concat(bytes & 15, bytes >> 4))   ->   float32(concat(int32(bytes) & 15, int32(bytes) >> 4))
void widen_fields(SizedGraph& sized);

}  // namespace weft::codegen

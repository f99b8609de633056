#pragma once

#include "codegen/stages/stage.hpp"

namespace weft::codegen {

/// Has a stage write over the scratch array that it reads element for element, if no later stage reads that. A tile
/// then takes less of the cache. Expects the stages in the order in which they run, already cut down to the tile.
///
///   for i: u[i] = t[i] / total   ->   for i: t[i] = t[i] / total
void reuse_scratch(std::vector<Stage>& stages, const std::vector<Array>& arrays);

}  // namespace weft::codegen

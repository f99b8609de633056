#pragma once

#include "codegen/stages/stage.hpp"

namespace weft::codegen {

/// Gives one set of loops to stages of a tile that cover the same footprint, where the later reads the earlier only
/// element for element. The value then stays in a register, and its store goes if nothing else needs it. Expects the
/// stages in the order in which they run, already cut down to the tile.
///
///   for i: t[i] = exp(x[i])   ->   for i: u[i] = 2 * exp(x[i])
///   for i: u[i] = 2 * t[i]
[[nodiscard]] std::vector<Stage> join_stages(std::vector<Stage> stages, const std::vector<Array>& arrays);

}  // namespace weft::codegen

#pragma once

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// In a fused nest, one sweep reads a tile from memory and the later ones work on it in the cache, so memory and
/// arithmetic would take turns. This has the costliest of the later sweeps fetch the next tile meanwhile.
///
///     for j: m = max(m, x[tile, j])     =>   for j: m = max(m, x[tile, j])
///     for j: s += exp(x[tile, j] - m)        for j: s += exp(x[tile, j] - m); prefetch x[tile + 1, j]
void prefetch_next_tiles(LoopPlan& plan, const runtime::Target& target);

}  // namespace weft::codegen

#pragma once

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Tells dots about the masks around them, so that their schedule can leave out whole patches. A mask is a cheap
/// function of positions and of stored bools or integers. Expects reductions to be split.
///
///     where(i >= j, 0.125 * dot(q, k), -inf)    the dot gets `i >= j` as a third input
///     dot(exp(where(i >= j, s, -inf)), v)       its method becomes SparseChains, with that factor first
void mask_products(SizedGraph& sized);

}  // namespace weft::codegen

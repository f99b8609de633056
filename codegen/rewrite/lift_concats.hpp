#pragma once

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Each piece of a concat takes a nest, and a millisecond or two to compile. A routine copies more pieces than this.
inline constexpr std::size_t most_compiled_pieces = 16;

/// Where a result is a function of one concat and of scalars, applies that function to each piece instead. The pieces
/// then go straight to the target, with no choice among them and no temporary. It leaves nodes that nothing reads.
///
///     c = concat(a, b)   =>   out = concat(exp(2 * a), exp(2 * b))
///     out = exp(2 * c)
void lift_concats(SizedGraph& sized);

}  // namespace weft::codegen

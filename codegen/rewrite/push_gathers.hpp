#pragma once

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Where a gather picks a small part of a reduction, gathers from its operands instead, and reduces only those. It does
/// for indices what graph/narrow.hpp does for slices, and changes no bit either.
///
///     p[i, j] = dot(a[i, :], b[:, j])   =>   out[k, j] = dot(a[ids[k], :], b[:, j])
///     out[k, j] = p[ids[k], j]
void push_gathers(SizedGraph& sized);

}  // namespace weft::codegen

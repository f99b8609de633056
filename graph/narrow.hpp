#pragma once

#include <cstdint>

#include "graph/graph.hpp"

namespace weft::graph {

/// What must shrink for a graph to be rewritten. The compiler inlines elementwise ops, so it gains only from the rest.
enum class Narrowing : std::uint8_t { OfReductions, OfAnyNode };

/// Where views read only a small part of a computed node, computes just that part, by taking the views of its operands
/// instead. Each element is computed as it was before, so no bit changes.
///
///     p[i, j] = dot(a[i, :], b[:, j])       =>      out[i] = dot(a[i, :], b[:, i])
///     out[i] = p[i, i]
///
/// The compiler and the interpreter each do this after split_complex, so that neither a plan's key nor a gradient
/// depends on it. Routines and scatters stay whole, as does any axis that is scanned, joined or reshaped.
[[nodiscard]] Graph narrow(Graph graph, Narrowing narrowing);

}  // namespace weft::graph

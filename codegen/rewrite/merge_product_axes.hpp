#pragma once

// A product is fast only with one long axis each for its rows and its columns, and with factors that can be read
// without a division for each element.

#include <set>

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Where the rows or the columns of a dot are several short axes, merges them.
///
///     c[a, i, b, j] = dot(x[a, b, :], y[:, i, j])   =>   p[r, s] = dot(x[r / 8, r % 8, :], y[:, s / 8, s % 8])
///                                                        c[a, i, b, j] = p[8 * a + b, 8 * i + j]
void merge_product_axes(SizedGraph& sized);

/// The factors whose merged axes are not one run of memory. They are best copied first, in the order of those axes.
[[nodiscard]] std::set<graph::NodeId> factors_to_pack(const SizedGraph& sized);

}  // namespace weft::codegen

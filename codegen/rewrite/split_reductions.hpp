#pragma once

#include <cstdint>

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Rewrites each reduction by its length. A short one is unrolled into elementwise ops, which then fuse like any
/// others. A long one, or one of unknown length, is split into blocks and their totals, so that the blocks can be
/// tiled and shared among threads. The order of graph/reduction_order.hpp is kept.
///
///     short = sum(x[0..3])      =>   short = 0 + x[0] + x[1] + x[2]
///     long = sum(y[0..10000])        for b: blocks[b] = sum(y[2048 * b .. 2048 * b + 2048])
///                                    long = sum(blocks)
void split_reductions(SizedGraph& sized);

/// The length of the blocks of a reduction over values of this dtype.
[[nodiscard]] std::int64_t block_length_for(graph::Reducer reducer, DType dtype);

/// The elementwise op that takes one more element into a sum, a product, a minimum or a maximum.
[[nodiscard]] graph::Op combining_op(graph::Reducer reducer);

}  // namespace weft::codegen

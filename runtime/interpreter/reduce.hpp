#pragma once

// The interpreter's nodes that work along an axis, in the order of graph/reduction_order.hpp.

#include <span>

#include "graph/graph.hpp"
#include "runtime/interpreter/array.hpp"

namespace weft::runtime {

[[nodiscard]] Array reduce(const graph::Node& node, std::span<const Array> inputs, bool has_fma);

/// Replaces each element by the sum or product up to it. No two positions of the array share an element.
void scan(Reducer reducer, std::size_t axis, const Array& array);

}  // namespace weft::runtime

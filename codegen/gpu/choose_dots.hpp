#pragma once

#include <optional>
#include <set>

#include "codegen/rewrite/sized_graph.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// Decides whether each matrix product runs on the tensor cores, and marks the large ones. The tensor cores read narrow
/// factors as they are, so the casts that widened those are removed.
///
///     dot(float32(a), float32(b)), for bfloat16 a and b   =>   dot(a, b), on the tensor cores
void choose_dots(SizedGraph& sized, const runtime::Target& target);

/// The nodes that must be stored whole, so that a library can compute the large products.
[[nodiscard]] std::set<graph::NodeId> nodes_for_library(const SizedGraph& sized, const runtime::Target& target);

/// The dtype that a factor's elements had before they were widened, if that is a 16-bit float or an 8-bit integer. They
/// may have been moved or chosen among since.
[[nodiscard]] std::optional<DType> narrow_dtype(const graph::Graph& graph, graph::NodeId factor);
/// Rebuilds a factor without its widening casts, in the dtype that `narrow_dtype` found.
graph::NodeId narrowed(graph::GraphBuilder& builder, graph::NodeId factor, DType dtype);

}  // namespace weft::codegen::gpu

#pragma once

#include <optional>
#include <set>

#include "codegen/rewrite/sized_graph.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// Gives each matrix product its method, and marks the large ones. One for the tensor cores loses the casts that
/// widened its factors.
void choose_dots(SizedGraph& sized, const runtime::Target& target);

/// The nodes that must be stored whole, so that a library can compute the large products.
[[nodiscard]] std::set<graph::NodeId> nodes_for_library(const SizedGraph& sized, const runtime::Target& target);

/// The dtype that a factor's elements had before they were widened, if that is a 16-bit float or an 8-bit integer. They
/// may have been moved or chosen among since.
[[nodiscard]] std::optional<DType> narrow_dtype(const graph::Graph& graph, graph::NodeId factor);
/// That factor, in that dtype.
graph::NodeId narrowed(graph::GraphBuilder& builder, graph::NodeId factor, DType dtype);

}  // namespace weft::codegen::gpu

#pragma once

#include <cstddef>
#include <string>

#include "runtime/graph/graph.hpp"

namespace weft::graph {

/// The results as a user might write them, such as "k*a + b*c", in at most `longest` characters. Operands are a, b,
/// c..., every scalar is k, views are left out, and what does not fit is "...".
[[nodiscard]] std::string summary_of(const Graph& graph, std::size_t longest);

/// The dtypes and shapes of a graph without symbols, as "float32 (4, 3), (3,) -> (4,)".
[[nodiscard]] std::string shapes_of(const Graph& exact);

}  // namespace weft::graph

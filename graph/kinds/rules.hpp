#pragma once

// What the files of the kinds share.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "graph/graph.hpp"
#include "graph/parse.hpp"
#include "graph/spelling.hpp"

namespace weft::kind {

using graph::absent;
using graph::Dim;
using graph::Dims;
using graph::Graph;
using graph::JoinAxes;
using graph::Node;
using graph::NodeId;
using graph::Spelling;
using runtime::check;

inline constexpr std::int64_t most_bytes = INT64_MAX;

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw graph::BadGraph(otherwise);
}

inline bool is_below(std::int64_t value, std::integral auto limit) { return value >= 0 && std::cmp_less(value, limit); }

inline void verify_dim(const Graph& graph, Dim dim) {
  check(!dim.is_symbol || is_below(dim.value, graph.symbol_count), "a symbol is out of range");
}

inline const Node& only_input(const Graph& graph, const Node& node) {
  check(node.inputs.size() == 1 && graph[node.inputs[0]].dtype == node.dtype, "a view has the wrong input");
  return graph[node.inputs[0]];
}

inline std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && result >= -most_bytes, "a size or an offset overflows");
  return result;
}

inline std::int64_t elements_in(std::span<const Dim> extents) {
  std::int64_t size = 1;
  for (const Dim extent : extents) size = checked_product(size, extent.value);
  return size;
}

/// The distance from the first of `extent` positions to the last.
inline std::int64_t reach_of(Dim extent, Dim step) { return std::abs(checked_product(extent.value - 1, step.value)); }

/// Joins each axis of `b` that `is_shared` accepts with the same axis of `a`.
inline void join_alike(const Graph& graph, NodeId a, NodeId b, const JoinAxes& join, const auto& is_shared) {
  for (int axis = 0; axis < std::ssize(graph[b].shape); ++axis) {
    if (is_shared(axis)) join(a, axis, b, axis);
  }
}
inline void join_alike(const Graph& graph, NodeId a, NodeId b, const JoinAxes& join) {
  join_alike(graph, a, b, join, [](int /*axis*/) { return true; });
}

}  // namespace weft::kind

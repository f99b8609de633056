#pragma once

#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace weft::codegen::gpu {

/// A node as it is read from some loops. Two that are equal give the same element in each iteration, but for rounding.
struct Seen {
  graph::NodeId node;
  std::vector<int> loops;  ///< For each of its axes. Absent for one of extent 1.

  friend auto operator<=>(const Seen&, const Seen&) = default;
};

/// Follows the inputs of nodes from one set of loops.
class Sight {
 public:
  explicit Sight(const graph::Graph& graph) : graph_(graph) {}

  const graph::Node& operator[](const Seen& seen) const { return graph_[seen.node]; }
  [[nodiscard]] bool is_op(const Seen& seen, graph::Op op) const { return (*this)[seen].is(op); }
  [[nodiscard]] bool is_reduction(const Seen& seen, graph::Reducer reducer) const { return (*this)[seen].is(reducer); }

  /// A node whose axis i runs along loop i, or from `skipped` on along loop i + 1.
  [[nodiscard]] Seen whole(graph::NodeId node, int skipped = INT32_MAX) const;
  /// An input of an elementwise node, or that of a reduction, with its axis along the loop `reduced`.
  [[nodiscard]] Seen input(const Seen& seen, std::size_t number, int reduced = graph::absent) const;
  /// What is under any views of whole axes, casts between floats, and ops that change nothing.
  [[nodiscard]] Seen bare(Seen seen) const;

 private:
  [[nodiscard]] Seen with_loops(graph::NodeId node, std::vector<int> loops) const;
  [[nodiscard]] std::optional<Seen> under(const Seen& seen) const;

  const graph::Graph& graph_;
};

}  // namespace weft::codegen::gpu

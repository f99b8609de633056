#pragma once

#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace weft::codegen::gpu {

/// A node as it is read from some loops. Two that are equal give the same element in each iteration, but for rounding.
struct NodeInLoops {
  graph::NodeId node;
  std::vector<int> loops;  ///< For each of its axes. Absent for one of extent 1.

  friend auto operator<=>(const NodeInLoops&, const NodeInLoops&) = default;
};

/// Follows the inputs of nodes from one set of loops.
class LoopTracer {
 public:
  explicit LoopTracer(const graph::Graph& graph) : graph_(graph) {}

  const graph::Node& operator[](const NodeInLoops& seen) const { return graph_[seen.node]; }
  [[nodiscard]] bool is_op(const NodeInLoops& seen, graph::Op op) const { return (*this)[seen].is(op); }
  [[nodiscard]] bool is_reduction(const NodeInLoops& seen, graph::Reducer reducer) const {
    return (*this)[seen].is(reducer);
  }

  /// A node whose axis i runs along loop i, or from `skipped` on along loop i + 1.
  [[nodiscard]] NodeInLoops whole(graph::NodeId node, int skipped = INT32_MAX) const;
  /// An input of an elementwise node, or that of a reduction, with its axis along the loop `reduced`.
  [[nodiscard]] NodeInLoops input(const NodeInLoops& seen, std::size_t number, int reduced = graph::absent) const;
  /// What is under any views of whole axes, casts between floats, and ops that change nothing.
  [[nodiscard]] NodeInLoops bare(NodeInLoops seen) const;

 private:
  [[nodiscard]] NodeInLoops with_loops(graph::NodeId node, std::vector<int> loops) const;
  [[nodiscard]] std::optional<NodeInLoops> under(const NodeInLoops& seen) const;

  const graph::Graph& graph_;
};

}  // namespace weft::codegen::gpu

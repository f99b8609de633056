#pragma once

// Makes one step of a loop a graph of its own, which is then evaluated again and again.
//
//     w = exp(a)                              w = exp(a)
//     h = state(h0);  x = input(xs)     =>    out = outlined(h0, w, xs)
//     out = last(h -> tanh(h @ w + 2 * x))    step:  h' = tanh(load h @ load w + 2 * (load xs)[$step])

#include <functional>
#include <vector>

#include "graph/loops/scopes.hpp"

namespace weft::graph {

/// One step of a loop. It has the symbols and slots of the graph around it, and more slots. Those of its arrays hold
/// the addresses of row-major memory. Its results are the next states, and then the values that are stacked.
struct LoopStep {
  /// From `counters` on: the step's number from the first, the same from the last, and the first position and the
  /// length of a window on each of two axes. See runtime/plan/time_tiles.hpp.
  static constexpr int counter_count = 6;
  static constexpr int first_window = 2;

  Graph graph;
  Slot counters = absent;
  /// For each input of the Outlined node. The first are the initial states, and these slots are those of the current
  /// ones. A slot below `counters` is an operand's, which the step reads as it lies.
  std::vector<Slot> inputs{};
  int state_count = 0;
  std::vector<bool> is_flipped{};  ///< For each stack.
  bool has_condition = false;
};

struct OutlinedGraph {
  Graph graph;
  std::vector<LoopStep> steps{};  ///< By the number of an Outlined node.
};

/// Outlines the outermost loops, apart from those that `stays` accepts. What does not change from step to step is
/// computed before. Expects pruned loops, and no complex numbers.
[[nodiscard]] OutlinedGraph outline_loops(const Graph& graph,
                                          const std::function<bool(const LoopParts&)>& stays = nullptr);

}  // namespace weft::graph

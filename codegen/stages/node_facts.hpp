#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// What the choice of stages needs to know about a node and all that is under it.
struct NodeFacts {
  double own_cost = 0;
  double inlined_cost = 0;    ///< Of one element, with everything inlined down to loads and reductions.
  int loads = 0;              ///< In that element, counted on every path, up to a few.
  int level = 0;              ///< The most reductions on a path to a leaf. Reductions of one level are independent.
  std::uint64_t sources = 0;  ///< A bit for each load and reduction that it would read; see Stage::sources.
  std::uint64_t varying_axes = 0;  ///< A bit for each axis along which it is not known to repeat.
  bool reads_a_target = false;     ///< Whether a target overlaps some operand under it.
  bool is_score = false;           ///< It depends on the dot within attention, and so cannot leave its loops.
  bool is_in_a_step = false;       ///< It depends on a state or an input of a loop, and so cannot leave its stage.
  int readers = 0;                 ///< Nodes and results.
};

[[nodiscard]] std::vector<NodeFacts> find_node_facts(const SizedGraph& sized,
                                                     const std::set<graph::NodeId>& inlined_scatters = {});

}  // namespace weft::codegen

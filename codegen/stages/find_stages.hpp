#pragma once

// Before and after:
//
//     e = exp(transpose(x))   =>   stage 0: for i: s[i] = sum over j of exp(x[j, i])
//     out = y / sum(e, 1)          stage 1: for i: out[i] = y[i] / s[i]

#include <map>
#include <set>
#include <span>
#include <string>

#include "codegen/rewrite/sized_graph.hpp"
#include "codegen/stages/stage.hpp"
#include "graph/loops/outline.hpp"

namespace weft::codegen {

/// What earlier attempts at a plan have shown.
struct StageOverrides {
  /// Nodes that could not be kept in scratch. Computing them in each reader beats a large temporary.
  std::set<graph::NodeId> recomputed{};
  /// Those among such nodes that are stored after all: in their own target, or because they cost too much.
  std::set<graph::NodeId> stored{};
  /// Nodes that are stored whole, for a library or as a packed factor.
  std::set<graph::NodeId> stored_whole{};
  /// Concats whose pieces have one shape and share their work. One stage computes them all, however large its code.
  std::set<graph::NodeId> joint_pieces{};
  /// Results that must go through a temporary, with the reason.
  std::map<int, std::string> buffered{};
  /// Loads are then vectors, and the runtime can leave out the last tiles of an `any` or an `all`.
  bool is_for_cpu = false;
  /// In the step of a loop: scatters that choose between old and new at each position. See step_updates.hpp.
  std::set<graph::NodeId> inlined_scatters{};
  /// And those that update the array of the scatter before them, with no copy.
  std::set<graph::NodeId> chained_scatters{};
  bool is_a_step = false;
  std::span<const graph::LoopStep> steps{};  ///< Of the outlined loops.
};

/// Decides which nodes are stages, and inlines the rest, turning views into index arithmetic. Results of one shape
/// share a stage, and so do independent reductions over one domain. Expects reductions to be split.
[[nodiscard]] Staging find_stages(const SizedGraph& sized, const StageOverrides& overrides, Chooser& chooser);

}  // namespace weft::codegen

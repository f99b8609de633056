#pragma once

#include <optional>
#include <set>
#include <vector>

#include "codegen/ir/loops.hpp"
#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// One axis of a loop's states, followed through its step.
struct FollowedAxis {
  /// By node. Absent for those that depend on no state.
  std::vector<int> axes;
  std::vector<int> numbers;  ///< By node, as a runtime::Move counts them.
  LocalAxis local;           ///< Only its moves.
};

/// `axes` has the axis of each load of a state, and is absent for other nodes. Gives nothing unless each node that
/// depends on a state keeps that axis, and reads it only through slices, pads and rolls.
[[nodiscard]] std::optional<FollowedAxis> follow_axis(const SizedGraph& sized, std::vector<int> axes,
                                                      const std::set<graph::NodeId>& inlined_scatters);

}  // namespace weft::codegen

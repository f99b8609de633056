#pragma once

#include <vector>

#include "codegen/fusion/group.hpp"
#include "codegen/stages/find_stages.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

struct Fusion {
  Staging staging;
  std::vector<Group> groups;  ///< In the order in which they run. No stage is in two.
};

/// Looks at an attempt for one kind of target, and returns whether it added anything to the overrides.
using Reviser = bool (*)(const Staging&, const std::vector<Group>&, StageOverrides&);

/// Finds the stages and fuses them. Which values should be stages depends on what fuses, and which targets need a
/// temporary on both, so both are repeated until an attempt adds no lesson. Expects reductions to be split.
[[nodiscard]] Fusion find_groups(const SizedGraph& sized, const runtime::Target& target, Chooser& chooser,
                                 StageOverrides overrides = {}, Reviser revise = nullptr);

}  // namespace weft::codegen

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

/// Adds what a target learns from an attempt, and returns whether there is anything.
using Teacher = bool (*)(const Staging&, const std::vector<Group>&, Lessons&);

/// Finds the stages and fuses them. Which values should be stages depends on what fuses, and which targets need a
/// temporary on both, so the choice is made again until it teaches nothing new. Expects reductions to be split.
[[nodiscard]] Fusion find_groups(const SizedGraph& sized, const runtime::Target& target, Lessons lessons = {},
                                 Teacher teach = nullptr);

}  // namespace weft::codegen

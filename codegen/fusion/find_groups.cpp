#include "codegen/fusion/find_groups.hpp"

#include <map>
#include <set>
#include <string>
#include <utility>

#include "codegen/fusion/find_hazards.hpp"
#include "codegen/fusion/fuse.hpp"
#include "codegen/fusion/separate_stages.hpp"
#include "codegen/gpu/choose_dots.hpp"
#include "codegen/gpu/rows.hpp"
#include "codegen/stages/find_stages.hpp"
#include "runtime/process/check.hpp"

namespace weft::codegen {
namespace {

constexpr int most_rounds_of_learning = 6;

/// Notes the stages that were meant for scratch, and would be temporaries. Returns whether there are any.
bool learn_from_temporaries(const Staging& staging, const std::vector<Group>& groups, Lessons& lessons) {
  std::set<graph::NodeId> stored;
  std::set<graph::NodeId> recomputed;
  for (const Group& group : groups) {
    const Stage& root = staging.stages[group.root().stage];
    if (root.optional_node != absent) (root.is_worth_storing ? stored : recomputed).insert(root.optional_node);
  }
  const std::size_t known = lessons.stored.size() + lessons.recomputed.size();
  // Once a stage is stored, those under it may fuse after all.
  if (stored.empty()) lessons.recomputed.merge(recomputed);
  lessons.stored.merge(stored);
  return lessons.stored.size() + lessons.recomputed.size() > known;
}

/// A row that a GPU's threads hold in registers is computed only once, wherever it is inlined.
bool learn_from_rows(const Staging& staging, const std::vector<Group>& groups, Lessons& lessons) {
  const std::size_t known = lessons.recomputed.size();
  for (const Group& group : groups) {
    if (!gpu::find_row_layout(group, staging, false)) continue;
    for (const Member& member : group.members) {
      const Stage& stage = staging.stages[member.stage];
      if (member.is_inner && stage.optional_node != absent && gpu::passes_over_rows(stage, member))
        lessons.recomputed.insert(stage.optional_node);
    }
  }
  return lessons.recomputed.size() > known;
}

}  // namespace

Fusion find_groups(const SizedGraph& sized, const runtime::Target& target) {
  Lessons lessons;
  if (target.is_gpu()) lessons.pinned = gpu::nodes_for_library(sized, target);
  for (int round = 0;; ++round) {
    Staging staging = find_stages(sized, lessons);
    std::vector<Group> groups = fuse(staging, target);
    if (round < most_rounds_of_learning && learn_from_temporaries(staging, groups, lessons)) continue;
    if (round < most_rounds_of_learning && target.is_gpu() && learn_from_rows(staging, groups, lessons)) continue;
    separate_stages(staging, groups);
    const std::map<int, std::string> hazards = find_hazards(sized.graph, staging, groups, target);
    if (hazards.empty()) return {std::move(staging), std::move(groups)};
    // Each round buffers another result, so the rounds come to an end.
    for (const auto& hazard : hazards)
      runtime::check(lessons.buffered.insert(hazard).second, "a buffered result still overwrites an operand");
  }
}

}  // namespace weft::codegen

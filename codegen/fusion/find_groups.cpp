#include "codegen/fusion/find_groups.hpp"

#include <map>
#include <set>
#include <string>
#include <utility>

#include "codegen/fusion/find_hazards.hpp"
#include "codegen/fusion/fuse.hpp"
#include "codegen/fusion/separate_stages.hpp"
#include "core/process/check.hpp"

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

}  // namespace

Fusion find_groups(const SizedGraph& sized, const runtime::Target& target, Lessons lessons, Teacher teach) {
  for (int round = 0;; ++round) {
    Staging staging = find_stages(sized, lessons);
    std::vector<Group> groups = fuse(staging, target);
    if (round < most_rounds_of_learning && learn_from_temporaries(staging, groups, lessons)) continue;
    if (round < most_rounds_of_learning && teach != nullptr && teach(staging, groups, lessons)) continue;
    separate_stages(staging, groups);
    const std::map<int, std::string> hazards = find_hazards(sized.graph, staging, groups, target);
    if (hazards.empty()) return {std::move(staging), std::move(groups)};
    // Each round buffers another result, so the rounds come to an end.
    for (const auto& hazard : hazards)
      runtime::check(lessons.buffered.insert(hazard).second, "a buffered result still overwrites an operand");
  }
}

}  // namespace weft::codegen

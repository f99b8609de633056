#include "codegen/fusion/find_groups.hpp"

#include <map>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "codegen/fusion/find_hazards.hpp"
#include "codegen/fusion/fuse.hpp"
#include "codegen/fusion/separate_stages.hpp"
#include "codegen/stages/product_costs.hpp"
#include "core/process/check.hpp"

namespace weft::codegen {
namespace {

constexpr int most_revisions = 6;

/// Notes the stages that were meant for scratch, and would be temporaries. Returns whether there are any.
bool revise_temporaries(const Staging& staging, const std::vector<Group>& groups, StageOverrides& overrides) {
  std::set<graph::NodeId> stored;
  std::set<graph::NodeId> recomputed;
  for (const Group& group : groups) {
    const Stage& root = staging.stages[group.root().stage];
    if (root.optional_node != absent) (root.is_worth_storing ? stored : recomputed).insert(root.optional_node);
  }
  const std::size_t known = overrides.stored.size() + overrides.recomputed.size();
  // Once a stage is stored, those under it may fuse after all.
  if (stored.empty()) overrides.recomputed.merge(recomputed);
  overrides.stored.merge(stored);
  return overrides.stored.size() + overrides.recomputed.size() > known;
}

/// The overrides, after the choices of whether each result is written early to be read back, or late from a buffer.
StageOverrides choose_for_results(const graph::Graph& graph, const StageOverrides& learnt, Chooser& chooser) {
  StageOverrides overrides = learnt;
  using Kind = graph::NodeKind;
  for (int number = 0; number < std::ssize(graph.results); ++number) {
    const auto& [node, memory, aliases] = graph.results[number];
    const Kind kind = graph[node].kind();
    const bool can_be_inlined = kind == Kind::Elementwise || kind == Kind::View || kind == Kind::Reshape ||
                                kind == Kind::Gather || kind == Kind::Concat;
    if (!aliases.empty()) {
      const bool has_hazard = overrides.buffered.contains(number);
      if (chooser.choose({fmt::format("result{}.buffer", number), has_hazard ? "yes" : "no", {"yes"}}) == "yes")
        overrides.buffered.emplace(number, "a buffer was chosen");
    } else if (can_be_inlined && memory.part == graph::Part::Whole) {
      overrides.stored.erase(node);
      if (chooser.choose_whether(fmt::format("%{}.read_back", node), learnt.stored.contains(node)))
        overrides.stored.insert(node);
    }
  }
  return overrides;
}

}  // namespace

Fusion find_groups(const SizedGraph& sized, const runtime::Target& target, Chooser& chooser, StageOverrides overrides,
                   Reviser revise) {
  for (int round = 0;; ++round) {
    chooser.start_again();
    Staging staging = find_stages(sized, choose_for_results(sized.graph, overrides, chooser), chooser);
    if (!target.is_gpu()) choose_vector_factors(staging, target, chooser);
    std::vector<Group> groups = fuse(staging, target, chooser);
    if (round < most_revisions && revise_temporaries(staging, groups, overrides)) continue;
    if (round < most_revisions && revise != nullptr && revise(staging, groups, overrides)) continue;
    separate_stages(staging, groups);
    const std::map<int, std::string> hazards = find_hazards(sized.graph, staging, groups, target, chooser);
    if (hazards.empty()) return {std::move(staging), std::move(groups)};
    // Each round buffers another result, so the rounds come to an end.
    for (const auto& hazard : hazards)
      runtime::check(overrides.buffered.insert(hazard).second, "a buffered result still overwrites an operand");
  }
}

}  // namespace weft::codegen

#include "codegen/gpu/schedule.hpp"

#include <utility>

#include "codegen/gpu/routines.hpp"
#include "codegen/gpu/scatter.hpp"
#include "codegen/schedule/schedule.hpp"

namespace weft::codegen::gpu {

std::vector<Nest> schedule(Group group, Staging& staging, const runtime::Target& target) {
  const Stage root = staging.stages[group.root().stage];
  std::vector<Stage> passes;
  if (root.call && root.call->routine == graph::Routine::Concat) {
    passes = copy_pieces(root, staging);
  } else if (root.call && root.call->routine != graph::Routine::CheckIndex) {
    return {walk_rows(root, staging, group.boundary)};
  } else if (root.outputs[0].update) {
    passes = spread_scatter(root, staging);
  }
  if (passes.empty()) return {codegen::schedule(std::move(group), staging, target)};

  std::vector<Nest> nests;
  for (Stage& pass : passes) {
    staging.stages.push_back(std::move(pass));
    nests.push_back(codegen::schedule(group_of(staging, static_cast<int>(staging.stages.size()) - 1), staging, target));
    nests.back().boundary = "it is one of several passes that fill an array";
  }
  nests.back().boundary = group.boundary;
  return nests;
}

}  // namespace weft::codegen::gpu

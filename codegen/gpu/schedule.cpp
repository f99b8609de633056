#include "codegen/gpu/schedule.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "codegen/fusion/tiling.hpp"
#include "codegen/gpu/library_product.hpp"
#include "codegen/gpu/long_scan.hpp"
#include "codegen/gpu/recurrence.hpp"
#include "codegen/gpu/routines.hpp"
#include "codegen/gpu/scatter.hpp"
#include "codegen/gpu/schedule_stage.hpp"
#include "codegen/gpu/sorted_sums.hpp"
#include "codegen/gpu/sorting.hpp"
#include "codegen/schedule/cut_tiles.hpp"
#include "codegen/schedule/schedule.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::codegen::gpu {
namespace {

Nest schedule_tiles(const Group& group, Staging& staging, const runtime::Target& target) {
  runtime::LibraryProduct product =
      target.options.libraries ? as_library_product(group, staging) : runtime::LibraryProduct();
  const std::optional<RowLayout> rows = find_row_layout(group, staging);
  Chooser rules;
  Tiles tiles = cut_tiles(group, staging, target, rules);
  tiles.nest.product = std::move(product);
  schedule_stages(std::move(tiles.stages), group, rows, staging, target, tiles.nest);
  return std::move(tiles.nest);
}

std::vector<Nest> schedule_each(std::vector<Stage> passes, Staging& staging, const runtime::Target& target) {
  std::vector<Nest> nests;
  for (Stage& pass : passes) {
    staging.stages.push_back(std::move(pass));
    nests.push_back(schedule_tiles(group_of(staging, static_cast<int>(staging.stages.size()) - 1), staging, target));
  }
  return nests;
}

std::vector<Nest> schedule_routine(const Stage& stage, Staging& staging, const runtime::Target& target) {
  const graph::Callee callee = stage.call->callee;
  if (stage.call->loop != absent || !callee.is_builtin()) {
    Nest nest = schedule_call(stage, staging, {});
    nest.threads = 1;  // Its kernel is empty: the runtime calls the Call's own body, or repeats the loop's step.
    return {nest};
  }
  if (callee == calls::check_index) return {report_index(stage, staging)};
  if (callee == calls::concat) return schedule_each(copy_pieces(stage, staging), staging, target);
  if (callee == calls::complex_products || callee == calls::shuffle || callee == calls::recurrence)
    return {walk_rows(stage, staging)};
  return schedule_sorting(stage, staging);
}

std::vector<Nest> schedule_group(const Group& group, Staging& staging, const runtime::Target& target) {
  const Stage root = staging.stages[group.root().stage];
  if (root.call) return schedule_routine(root, staging, target);
  if (root.recurrence) return {schedule_recurrence(root, staging)};
  if (root.outputs[0].update && has_many_turns(root)) {
    return may_spread(root, staging.arrays, target) ? schedule_each(spread_scatter(root, staging), staging, target)
                                                    : sum_in_sorted_order(root, staging);
  }
  if (root.is_scan && group.members.size() == 1) {
    if (std::vector<Nest> nests = cut_long_scan(root, staging, target); !nests.empty()) return nests;
  }
  return {schedule_tiles(group, staging, target)};
}

}  // namespace

std::vector<Nest> schedule(const std::vector<Group>& groups, Staging& staging, const runtime::Target& target) {
  std::vector<Nest> all;
  std::vector<ArrayId> verdicts;
  for (const Group& group : groups) {
    for (Nest& nest : schedule_group(group, staging, target)) {
      const auto is_target = [&](ArrayId array) { return staging.arrays[array].home == Array::Home::Target; };
      if (!verdicts.empty() && std::ranges::any_of(arrays_written_by(nest), is_target)) {
        nest.guards = verdicts;
        nest.product = {};  // A library would not look at them.
      }
      nest.boundary = "it is one of several passes that fill an array";
      all.push_back(std::move(nest));
    }
    all.back().boundary = group.boundary;
    const Stage& root = staging.stages[group.root().stage];
    if (root.call && root.call->callee == calls::check_index) verdicts.push_back(root.outputs[0].access.array);
  }
  return all;
}

}  // namespace weft::codegen::gpu

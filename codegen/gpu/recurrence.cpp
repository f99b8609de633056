#include "codegen/gpu/recurrence.hpp"

#include <utility>

#include "codegen/gpu/grid.hpp"
#include "codegen/gpu/sharing.hpp"
#include "codegen/schedule/merge_loops.hpp"
#include "codegen/schedule/recurrence.hpp"

namespace weft::codegen::gpu {

Nest schedule_recurrence(Stage stage, Staging& staging) {
  constexpr int steps_at_once = 4;  // So that their loads travel together.
  merge_loops(stage, staging.arrays);
  Index flops, operations;
  count_operations(stage, flops, operations);
  const Index cost = work_per_output(stage) * (stage.reduced ? 1 : steps_of(stage).extent);
  const std::vector<Loop> across = fold_of_recurrence(stage).loops;
  std::vector<Index> extents = {1};
  for (const Loop& loop : across) extents.push_back(loop.extent);
  const Grid grid(staging, extents);
  for (std::size_t axis = 1; const Loop& loop : across) substitute(stage, loop.variable, grid[axis++]);
  Sweep sweep = fold_of_recurrence(stage);
  sweep.loops.clear();
  if (!sweep.fold->has_condition) sweep.unroll = copies_of(sweep.body, steps_at_once);
  Nest nest = grid.nest_of(std::move(sweep), cost);
  nest.flops = flops;
  return nest;
}

}  // namespace weft::codegen::gpu

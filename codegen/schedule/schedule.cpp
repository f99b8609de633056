#include "codegen/schedule/schedule.hpp"

#include <utility>

#include "codegen/schedule/cut_tiles.hpp"
#include "codegen/schedule/join_stages.hpp"
#include "codegen/schedule/reuse_scratch.hpp"
#include "codegen/schedule/schedule_stage.hpp"
#include "core/storage/memory.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::codegen {
namespace {

void lay_out_scratch(Nest& nest, std::vector<Array>& arrays) {
  for (const ArrayId id : arrays_of(nest)) {
    if (arrays[id].home != Array::Home::Scratch) continue;
    if (arrays[id].alias_of != absent) {
      arrays[id].scratch_offset = arrays[arrays[id].alias_of].scratch_offset;
      continue;
    }
    arrays[id].scratch_offset = nest.scratch_bytes;
    nest.scratch_bytes += round_up(arrays[id].bytes(), runtime::cache_line);
  }
}

}  // namespace

Nest schedule_call(const Stage& stage, Staging& staging, std::string boundary) {
  Nest nest;
  nest.tiles = {make_loop(staging.new_variable(), iterations_of(stage.axes))};
  // A search reads few elements of its first array.
  const bool searches = stage.call->callee == calls::search_left || stage.call->callee == calls::search_right;
  for (const RoutineCall::Argument& argument : std::span(stage.call->arguments).subspan(searches ? 1 : 0))
    nest.work += nest.tiles[0].extent * argument.row_length * stage.call->cost;
  nest.operations = nest.work;
  nest.boundary = std::move(boundary);
  nest.call = stage.call;
  return nest;
}

Nest schedule(Group group, Staging& staging, const runtime::Target& target, Chooser& chooser,
              std::span<const Window> windows) {
  if (const Stage& root = staging.stages[group.root().stage]; root.call)
    return schedule_call(root, staging, group.boundary);
  const int root = group.root().stage;
  Tiles tiles = cut_tiles(std::move(group), staging, target, chooser, windows);
  for (const Window& window : windows)
    tiles.nest.window_extents.push_back(staging.stages[root].axes[window.axis].extent);
  std::vector<Stage> stages = join_stages(std::move(tiles.stages), staging.arrays);
  reuse_scratch(stages, staging.arrays);
  for (Stage& stage : stages) tiles.nest.blocks.push_back(schedule_stage(std::move(stage), staging, target, chooser));
  lay_out_scratch(tiles.nest, staging.arrays);
  return std::move(tiles.nest);
}

}  // namespace weft::codegen

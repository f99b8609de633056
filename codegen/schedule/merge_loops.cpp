#include "codegen/schedule/merge_loops.hpp"

#include <algorithm>
#include <utility>

#include "codegen/ir/strides.hpp"

namespace weft::codegen {
namespace {

bool is_one_run(const Index& index, const Loop& outer, const Loop& inner) {
  const std::optional<Index> outer_stride = index.stride(outer.variable);
  const std::optional<Index> inner_stride = index.stride(inner.variable);
  return outer_stride && inner_stride && *outer_stride == *inner_stride * inner.extent;
}

bool can_merge(const Stage& stage, const Loop& outer, const Loop& inner) {
  if (outer.is_ordered || inner.is_ordered) return false;
  if (stage.reduced) {
    for (const Variable variable : {outer.variable, inner.variable}) {
      if (stage.reduced->loop.extent.depends_on(variable) || stage.reduced->origin.depends_on(variable)) return false;
    }
  }
  const auto is_run = [&](const Access& access) { return is_one_run(access.offset, outer, inner); };
  return std::ranges::all_of(stage.body, is_run, &Value::access) &&
         std::ranges::all_of(stage.outputs, is_run, &Output::access) &&
         std::ranges::all_of(stage.kept, is_run, &Output::access);
}

}  // namespace

void merge_loops(Stage& stage, const std::vector<Array>& arrays) {
  change_accesses(stage, [](Access& access) { access.position.clear(); });
  std::vector<Loop> loops;
  for (const std::size_t axis : order_by_stride(stage.axes, accesses_of(stage), arrays)) {
    const Loop& loop = stage.axes[axis];
    if (loop.extent == 1 && !(stage.recurrence && loop.is_ordered)) {
      substitute(stage, loop.variable, 0);
    } else if (!loops.empty() && can_merge(stage, loops.back(), loop)) {
      substitute(stage, loops.back().variable, 0);
      loops.back() = joined_loop(loops.back(), loop);
    } else {
      loops.push_back(loop);
    }
  }
  stage.axes = std::move(loops);
}

}  // namespace weft::codegen

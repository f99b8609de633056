#include "codegen/gpu/jam.hpp"

#include <algorithm>
#include <utility>

#include "codegen/gpu/sharing.hpp"
#include "codegen/ir/strides.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr std::int64_t longest_short_axis = 4;
constexpr int most_rows = 8, most_loads = 48;
constexpr std::ptrdiff_t fewest_stencil_loads = 3;

/// The stage with its body repeated for `count` neighbouring positions of an axis, whose variable then counts such
/// groups.
Stage jammed(const Stage& stage, std::size_t axis, int count) {
  const Loop& loop = stage.axes[axis];
  Stage all = stage;
  all.body = {};
  all.outputs = {};
  all.axes[axis] = make_loop(loop.variable, loop.extent / count);
  for (int i = 0; i < count; ++i) {
    Stage copy = stage;
    substitute(copy, loop.variable, loop.extent == count ? Index(i) : Index::variable(loop.variable) * count + i);
    const std::vector<ValueId> renamed = all.body.append(copy.body, [](Access&) {});
    for (Output& output : copy.outputs) {
      output.value = renamed[output.value];
      if (output.second != absent) output.second = renamed[output.second];
      all.outputs.push_back(std::move(output));
    }
  }
  return all;
}

/// The extent of a loop in a tile that no edge of the array cuts short.
std::int64_t inner_extent_of(const Loop& loop) {
  if (const std::optional<std::int64_t> bound = loop.extent.upper_bound()) return *bound;
  Index extent = loop.extent;
  for (const Variable tile : loop.extent.variables()) extent = extent.substitute(tile, 1);
  return static_cast<std::int64_t>(std::max(extent.estimate(), typical_length(loop)));
}

bool is_plain(const Stage& stage) {
  return !stage.is_scan && !is_dot(stage) && stage.kept.empty() && !stage.outputs[0].update;
}

/// Whether the axis lies within the innermost in memory that the stage reads, as the colours of a picture do.
bool is_interleaved(const Stage& stage, const Loop& axis, const std::vector<Array>& arrays) {
  return std::ranges::any_of(stage.body, [&](const Value& value) {
    const auto step = [&](const Loop& loop) { return stride_bytes(value.access, loop.variable, arrays); };
    return value.kind == Value::Kind::Load && step(axis) > 0 && step(axis) < step(stage.axes.back());
  });
}

}  // namespace

int short_axis_of(const Stage& stage, const std::vector<Array>& arrays) {
  for (std::size_t axis = 0; axis < stage.axes.size() && is_plain(stage); ++axis) {
    const Loop& loop = stage.axes[axis];
    const std::int64_t count = loop.extent.constant().value_or(INT64_MAX);
    const bool may_jam = stage.reduced ? !(stage.reduced->loop.extent + stage.reduced->origin).depends_on(loop.variable)
                                       : axis + 1 < stage.axes.size();
    if (count == 1 || count > longest_short_axis || !may_jam || (stage.reduced && stage.outputs.size() > 1)) continue;
    const Body all = jammed(stage, axis, static_cast<int>(count)).body;
    const bool shares_much = 3 * all.cost() <= 2 * count * stage.body.cost();
    if (copies_of(all, 2) == 2 && (shares_much || (!stage.reduced && is_interleaved(stage, loop, arrays))))
      return static_cast<int>(axis);
  }
  return absent;
}

void jam_short_axis(Stage& stage, const std::vector<Array>& arrays) {
  const int axis = short_axis_of(stage, arrays);
  if (axis == absent) return;
  stage = jammed(stage, axis, static_cast<int>(stage.axes[axis].extent.estimate()));
  stage.axes.erase(stage.axes.begin() + axis);
}

bool is_stencil(const Stage& stage) {
  if (stage.reduced || !is_plain(stage) || stage.axes.size() < 2) return false;
  const auto walks_both = [&](const Value& value) {
    const Index& offset = value.access.offset;
    return value.kind == Value::Kind::Load && offset.usual_stride(stage.axes.back().variable) == Index(1) &&
           offset.stride(stage.axes[stage.axes.size() - 2].variable).value_or(0) != 0;
  };
  return std::ranges::count_if(stage.body, walks_both) >= fewest_stencil_loads;
}

std::vector<Stage> jam_rows(const Stage& stencil, int threads) {
  const std::size_t axis = stencil.axes.size() - 2;
  const Loop& rows = stencil.axes[axis];
  const std::int64_t groups = std::max<std::int64_t>(threads / inner_extent_of(stencil.axes.back()), 1);
  const std::int64_t loads = std::ranges::count(stencil.body, Value::Kind::Load, &Value::kind);
  const auto count = static_cast<int>(std::min<std::int64_t>(
      {(inner_extent_of(rows) + groups - 1) / groups, copies_of(stencil.body, most_rows), most_loads / loads}));
  if (count <= 1) return {stencil};
  std::vector<Stage> stages = {jammed(stencil, axis, count)};
  if (!rows.lengths.empty() &&
      std::ranges::all_of(rows.lengths, [=](std::int64_t length) { return length % count == 0; }))
    return stages;
  Stage& rest = stages.emplace_back(stencil);
  substitute(rest, rows.variable, rows.extent / count * count + Index::variable(rows.variable));
  rest.axes[axis] = make_loop(rows.variable, min(rows.extent % count, count));
  return stages;
}

}  // namespace weft::codegen::gpu

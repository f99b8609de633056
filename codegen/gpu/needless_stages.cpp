#include "codegen/gpu/needless_stages.hpp"

#include <map>

#include "codegen/gpu/rows.hpp"

namespace weft::codegen::gpu {
namespace {

bool is_read_once(const Stage& stage, const Group& group, const Staging& staging) {
  double reads = 0;
  for (const Member& member : group.members) {
    const Stage& reader = staging.stages[member.stage];
    for (const Value& value : reader.body) {
      if (value.kind != Value::Kind::Load || value.access.array != stage.outputs[0].access.array) continue;
      reads += iterations_of(reader.axes).estimate() * (reader.reduced ? reader.reduced->longest.estimate() : 1);
    }
  }
  return reads < 1.5 * iterations_of(stage.axes).estimate();
}

}  // namespace

bool inline_needless_stages(const Staging& staging, const std::vector<Group>& groups, StageOverrides& overrides) {
  std::map<graph::NodeId, bool> is_needless;
  for (const Group& group : groups) {
    const bool holds_rows = find_row_layout(group, staging, false).has_value();
    for (const Member& member : group.members) {
      const Stage& stage = staging.stages[member.stage];
      if (!member.is_inner || stage.optional_node == absent) continue;
      bool& is_so = is_needless.try_emplace(stage.optional_node, true).first->second;
      is_so = is_so && ((holds_rows && passes_over_rows(stage, member)) || is_read_once(stage, group, staging));
    }
  }
  const std::size_t known = overrides.recomputed.size();
  for (const auto& [node, is_so] : is_needless) {
    if (is_so) overrides.recomputed.insert(node);
  }
  return overrides.recomputed.size() > known;
}

}  // namespace weft::codegen::gpu

#include "codegen/fusion/separate_stages.hpp"

#include <map>
#include <utility>

namespace weft::codegen {

void separate_stages(Staging& staging, std::vector<Group>& groups) {
  std::vector<int> uses(staging.stages.size());
  for (const Group& group : groups) {
    for (const Member& member : group.members) ++uses[member.stage];
  }
  // The last group to use a stage keeps it, so each copy is made from one that has not been changed.
  for (Group& group : groups) {
    std::map<ArrayId, ArrayId> copies;
    for (Member& member : group.members) {
      if (--uses[member.stage] == 0) continue;
      Stage copy = staging.stages[member.stage];
      copy.name += "@" + staging.stages[group.root().stage].name;
      for (const Output& output : copy.outputs)
        copies[output.access.array] = staging.add(staging.arrays[output.access.array]);
      member.stage = static_cast<int>(staging.stages.size());
      staging.stages.push_back(std::move(copy));
    }
    if (copies.empty()) continue;
    for (const Member& member : group.members) {
      change_accesses(staging.stages[member.stage], [&](Access& access) {
        if (const auto found = copies.find(access.array); found != copies.end()) access.array = found->second;
      });
    }
  }
}

}  // namespace weft::codegen

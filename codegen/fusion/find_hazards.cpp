#include "codegen/fusion/find_hazards.hpp"

#include <algorithm>

#include "codegen/fusion/tiling.hpp"

namespace weft::codegen {
namespace {

using graph::Overlap;

/// One stage's write of one result.
struct Write {
  const Group* group;
  const Member* member;
  const Output* output;
};

class HazardFinder {
 public:
  HazardFinder(const graph::Graph& graph, const Staging& staging, const std::vector<Group>& groups,
               const runtime::Target& target)
      : graph_(graph), staging_(staging), groups_(groups), target_(target) {}

  [[nodiscard]] std::map<int, std::string> run() const {
    std::map<int, std::string> hazards;
    for (const Group& group : groups_) {
      for (const Member& member : group.members) {
        for (const Output& output : staging_.stages[member.stage].outputs) {
          if (output.result == absent) continue;
          for (const graph::Alias& alias : graph_.results[output.result].aliases) {
            if (is_safe({&group, &member, &output}, alias)) continue;
            hazards[output.result] =
                alias.overlap == Overlap::Same
                    ? "the target is an operand that is also read at other positions, or afterwards"
                    : "the target overlaps an operand, but not element for element";
          }
        }
      }
    }
    return hazards;
  }

 private:
  [[nodiscard]] bool is_safe(const Write& write, const graph::Alias& alias) const {
    for (const Group* group = write.group; group != groups_.data() + groups_.size(); ++group) {
      for (const Member& reader : group->members) {
        for (const Value& value : staging_.stages[reader.stage].body) {
          if (value.kind != Value::Kind::Load) continue;
          const Array& array = staging_.arrays[value.access.array];
          if (array.home != Array::Home::Operand || array.slot != alias.operand) continue;
          if (group != write.group || !is_safe_in_group(write, reader, value.access, alias.overlap)) return false;
        }
      }
    }
    return true;
  }

  [[nodiscard]] bool is_safe_in_group(const Write& write, const Member& reader, const Access& read,
                                      Overlap overlap) const {
    if (&reader == write.member) {
      const Access& written = write.output->access;
      const auto element_size = [this](const Access& access) { return size_of(staging_.arrays[access.array].dtype); };
      if (staging_.stages[reader.stage].call || write.output->update) return false;
      return overlap == Overlap::Same ? read.position == written.position
                                      : overlap == Overlap::Aligned && read.offset == written.offset &&
                                            element_size(read) == element_size(written);
    }
    if (&reader < write.member) return false;  // It runs later.
    if (write.output->update) return false;
    const TileShape tile = Tiling(staging_, *write.group, target_).choose();
    const Stage& root = staging_.stages[write.group->root().stage];
    for (std::size_t axis = 0; axis < write.member->ties.size(); ++axis) {
      const Tie& written = write.member->ties[axis];
      if (written.axis == absent || tile[written.axis] == root.axes[written.axis].extent) continue;
      if (overlap != Overlap::Same) return false;
      if (footprint_of(read.position[axis], staging_.stages[reader.stage], reader) != written) return false;
    }
    return true;
  }

  const graph::Graph& graph_;
  const Staging& staging_;
  const std::vector<Group>& groups_;
  const runtime::Target& target_;
};

}  // namespace

std::map<int, std::string> find_hazards(const graph::Graph& graph, const Staging& staging,
                                        const std::vector<Group>& groups, const runtime::Target& target) {
  return HazardFinder(graph, staging, groups, target).run();
}

}  // namespace weft::codegen

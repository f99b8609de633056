#include "codegen/fusion/find_hazards.hpp"

#include <span>

#include "codegen/fusion/tiling.hpp"

namespace weft::codegen {
namespace {

using graph::Overlap;

/// One stage's write of one result.
struct Write {
  const Staging& staging;
  std::span<const Group> groups;  ///< Its own, and those that run later.
  const Member& writer;
  const Output& output;
};

bool is_safe_in_own_stage(const Write& write, const Access& read, Overlap overlap) {
  const Access& written = write.output.access;
  const auto element_size = [&](const Access& access) { return size_of(write.staging.arrays[access.array].dtype); };
  if (write.staging.stages[write.writer.stage].call) return false;
  if (overlap == Overlap::Same) return read.position == written.position;
  return overlap == Overlap::Aligned && read.offset == written.offset && element_size(read) == element_size(written);
}

/// For a stage that runs earlier in each tile: no other tile may write what it reads.
bool is_safe_in_tile(const Write& write, const Member& reader, const Access& read, Overlap overlap,
                     const TileShape& tile) {
  const Stage& root = write.staging.stages[write.groups[0].root().stage];
  for (std::size_t axis = 0; axis < write.writer.footprints.size(); ++axis) {
    const AxisFootprint& written = write.writer.footprints[axis];
    if (written.axis == absent || tile[written.axis] == root.axes[written.axis].extent) continue;
    if (overlap != Overlap::Same) return false;
    if (footprint_of(read.position[axis], write.staging.stages[reader.stage], reader) != written) return false;
  }
  return true;
}

bool is_safe(const Write& write, const graph::Alias& alias, const runtime::Target& target, Chooser& chooser) {
  for (const Group& group : write.groups) {
    for (const Member& reader : group.members) {
      for (const Access& read : write.staging.stages[reader.stage].body.loads()) {
        const Array& array = write.staging.arrays[read.array];
        if (array.home != Array::Home::Operand || array.slot != alias.operand) continue;
        const bool runs_later = &group != write.groups.data() || &reader < &write.writer;
        if (runs_later || write.output.update) return false;
        const bool is_read_first = &reader == &write.writer
                                       ? is_safe_in_own_stage(write, read, alias.overlap)
                                       : is_safe_in_tile(write, reader, read, alias.overlap,
                                                         Tiling(write.staging, group, target).choose(chooser));
        if (!is_read_first) return false;
      }
    }
  }
  return true;
}

}  // namespace

std::map<int, std::string> find_hazards(const graph::Graph& graph, const Staging& staging,
                                        const std::vector<Group>& groups, const runtime::Target& target,
                                        Chooser& chooser) {
  std::map<int, std::string> hazards;
  for (std::span rest = groups; !rest.empty(); rest = rest.subspan(1)) {
    for (const Member& member : rest[0].members) {
      for (const Output& output : staging.stages[member.stage].outputs) {
        if (output.result == absent) continue;
        for (const graph::Alias& alias : graph.results[output.result].aliases) {
          if (is_safe({staging, rest, member, output}, alias, target, chooser)) continue;
          hazards[output.result] = alias.overlap == Overlap::Same
                                       ? "the target is an operand that is also read at other positions, or afterwards"
                                       : "the target overlaps an operand, but not element for element";
        }
      }
    }
  }
  return hazards;
}

}  // namespace weft::codegen

#include "codegen/fusion/fuse.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "codegen/fusion/tiling.hpp"

namespace weft::codegen {
namespace {

/// Bounds on the size of one function.
constexpr std::size_t most_members = 32;
constexpr int costliest_group = 4000;

constexpr const char* several_readers = "several later kernels read its values";

class Fuser {
 public:
  Fuser(const Staging& staging, const runtime::Target& target)
      : staging_(staging), target_(target), readers_(staging.arrays.size()), groups_of_(staging.stages.size()) {
    for (int stage = 0; stage < std::ssize(staging.stages); ++stage) {
      for (const Value& value : staging.stages[stage].body) {
        if (value.kind == Value::Kind::Load && !staging.stages[stage].is_final_copy)
          readers_[value.access.array].insert(stage);
      }
    }
    find_ancestry();
  }

  std::vector<Group> run() && {
    for (int stage = static_cast<int>(staging_.stages.size()); stage-- > 0;) {
      if (try_to_join(stage)) continue;
      groups_of_[stage] = {static_cast<int>(groups_.size())};
      groups_.push_back(group_of(staging_, stage));
      groups_.back().boundary = refusal_;
    }
    std::ranges::reverse(groups_);
    return std::move(groups_);
  }

 private:
  bool refuse(std::string reason) {
    refusal_ = std::move(reason);
    return false;
  }

  bool try_to_join(int stage) {
    if (staging_.stages[stage].is_final_copy) return refuse("each target is copied by itself");
    if (staging_.stages[stage].is_pinned) return refuse("its values are stored whole");
    if (is_deep_and_small(staging_.stages[stage])) return refuse("its blocks are better shared out than its results");
    std::set<int> reading_groups;
    for (const Output& output : staging_.stages[stage].outputs) {
      for (const int reader : readers_[output.access.array])
        reading_groups.insert(groups_of_[reader].begin(), groups_of_[reader].end());
    }
    if (reading_groups.empty()) return try_as_result(stage);
    const Stage& own = staging_.stages[stage];
    const int first_reader = *reading_groups.rbegin();
    if (own.fills_target) return try_as_sibling(stage, first_reader + 1) || try_to_fill_in(stage, first_reader);
    const bool has_joined = reading_groups.size() == 1
                                ? try_to_add(first_reader, as_producer(stage, groups_[first_reader]))
                            : own.optional_node != absent ? try_in_each(stage, reading_groups)
                                                          : try_to_fill_in(stage, first_reader);
    if (has_joined || !own.reduced || is_dot(own)) return has_joined;
    const std::string reason = refusal_;
    return try_as_sibling(stage, first_reader + 1) || refuse(reason);
  }

  /// Whether it is a product with several blocks along the summed axis, whose results all fit the cache.
  [[nodiscard]] bool is_deep_and_small(const Stage& stage) const {
    return is_dot(stage) && stage.reduced->part == graph::ReducePart::Blocks &&
           staging_.arrays[stage.outputs[0].access.array].bytes().constant().value_or(INT64_MAX) <= target_.l2_bytes;
  }

  /// The first reader to run can fill the whole array as it goes, if its tiles divide that among them.
  bool try_to_fill_in(int stage, int group) {
    Member member = as_producer(stage, groups_[group]);
    member.is_inner = false;
    return (is_divided_by_tiles(member, groups_[group]) && try_to_add(group, std::move(member))) ||
           refuse(several_readers);
  }

  bool try_in_each(int stage, const std::set<int>& numbers) {
    if (staging_.stages[stage].is_worth_storing) return refuse(several_readers);
    std::vector<std::pair<int, Group>> before;
    for (const int number : numbers) {
      before.emplace_back(number, groups_[number]);
      if (try_to_add(number, as_producer(stage, groups_[number]))) continue;
      for (auto& [changed, group] : before) groups_[changed] = std::move(group);
      return refuse(several_readers);
    }
    return true;
  }

  bool try_as_result(int stage) {
    const bool is_buffered = std::ranges::any_of(staging_.stages[stage].outputs, [this](const Output& output) {
      return staging_.arrays[output.access.array].is_for_overlap;
    });
    refusal_ = is_buffered ? "every operand must be read before a target that overlaps it is written"
                           : "the next result has another shape, and reads other operands";
    return try_as_sibling(stage, 0);
  }

  /// A stage may share the pass of a group that reads the same operands, and that runs before its own readers.
  bool try_as_sibling(int stage, int first_group) {
    for (int group = first_group; group < std::ssize(groups_); ++group) {
      const Stage& root = staging_.stages[groups_[group].root().stage];
      if (!root.is_final_copy && !root.is_pinned && is_related(groups_[group].root().stage, stage) &&
          try_to_add(group, as_sibling(stage, groups_[group])))
        return true;
    }
    return false;
  }

  /// Whether two stages read an array in common, directly or through other stages.
  [[nodiscard]] bool is_related(int a, int b) const { return (ancestry_[a] & ancestry_[b]) != 0; }

  void find_ancestry() {
    for (const Stage& stage : staging_.stages) ancestry_.push_back(stage.sources);
    for (int stage = 0; stage < std::ssize(staging_.stages); ++stage) {
      for (const Output& output : staging_.stages[stage].outputs) {
        for (const int reader : readers_[output.access.array]) ancestry_[reader] |= ancestry_[stage];
      }
    }
  }

  [[nodiscard]] Member as_producer(int stage, const Group& group) const {
    const Stage& producer = staging_.stages[stage];
    const auto is_output = [&](ArrayId array) {
      return std::ranges::any_of(producer.outputs,
                                 [array](const Output& output) { return output.access.array == array; });
    };
    Member member{stage, std::vector<Tie>(producer.axes.size()), true};
    bool is_first = true;
    for (const Member& reader : group.members) {
      for (const Value& value : staging_.stages[reader.stage].body) {
        if (value.kind != Value::Kind::Load || !is_output(value.access.array)) continue;
        for (std::size_t axis = 0; axis < producer.axes.size(); ++axis) {
          const Tie tie = footprint_of(value.access.position[axis], staging_.stages[reader.stage], reader);
          if (!producer.axes[axis].is_ordered) member.ties[axis] = is_first ? tie : unite(member.ties[axis], tie);
        }
        is_first = false;
      }
    }
    return member;
  }

  [[nodiscard]] bool is_divided_by_tiles(const Member& member, const Group& group) const {
    const std::vector<Loop>& root_axes = staging_.stages[group.root().stage].axes;
    for (std::size_t axis = 0; const Tie& tie : member.ties) {
      const Index& extent = staging_.stages[member.stage].axes[axis++].extent;
      if (tie.axis != absent && (tie != Tie{tie.axis} || extent != root_axes[tie.axis].extent)) return false;
    }
    return true;
  }

  /// Leading axes of equal extents go together. Any such choice is right, as nothing in the group reads the stage.
  [[nodiscard]] Member as_sibling(int stage, const Group& group) const {
    const std::vector<Loop>& axes = staging_.stages[stage].axes;
    const std::vector<Loop>& root_axes = staging_.stages[group.root().stage].axes;
    Member member{stage, std::vector<Tie>(axes.size())};
    for (std::size_t axis = 0; axis < std::min(axes.size(), root_axes.size()); ++axis) {
      if (axes[axis].extent == root_axes[axis].extent && !axes[axis].is_ordered)
        member.ties[axis] = group.root().ties[axis];
    }
    return member;
  }

  bool try_to_add(int number, Member member) {
    const Group& before = groups_[number];
    if (target_.is_gpu() && staging_.stages[before.root().stage].outputs[0].update)
      return refuse("a scatter may take several passes");
    int cost = staging_.stages[member.stage].body.cost();
    for (const Member& other : before.members) cost += staging_.stages[other.stage].body.cost();
    if (before.members.size() == most_members || cost > costliest_group)
      return refuse("one function would be too large to compile quickly");

    Group after = before;
    const int stage = after.members.emplace_back(std::move(member)).stage;
    bool loses_an_axis = false;
    for (int axis = 0; axis < std::ssize(after.root().ties); ++axis) {
      if (!after.is_tiled(axis) || std::ranges::count(after.members.back().ties, axis, &Tie::axis) == 1) continue;
      after.untile(axis);
      loses_an_axis = true;
    }
    const Tiling was(staging_, before, target_);
    const Tiling now(staging_, after, target_);
    const bool is_no_worse =
        !loses_an_axis && now.wanted_tiles() == was.wanted_tiles() && now.most_tiles() >= was.most_tiles();
    // Tall tiles that are narrower than a request would read each sector in several blocks.
    const double tiles = loses_an_axis ? now.wide_tiles() : now.most_tiles();
    if (tiles < now.wanted_tiles() && !is_no_worse && (loses_an_axis || !keeps_its_blocks(stage, now))) {
      return refuse(loses_an_axis ? "each tile of its readers needs its values along a whole axis, which would leave "
                                    "too few tiles for the threads"
                                  : "its readers have too few tiles to share its work among the threads");
    }
    if (now.least_scratch_bytes() > std::max(now.scratch_limit(), target_.is_gpu() ? 0 : tolerable_scratch(after))) {
      return refuse(target_.is_gpu() ? "what one tile of its readers needs might not fit shared memory"
                                     : "what one tile of its readers needs would not fit the cache");
    }
    groups_[number] = std::move(after);
    groups_of_[stage].push_back(number);
    return true;
  }

  /// Whether it is a product on a GPU, whose large tiles would be no more by itself.
  [[nodiscard]] bool keeps_its_blocks(int stage, const Tiling& joined) const {
    if (!target_.is_gpu() || !is_dot(staging_.stages[stage])) return false;
    const Group alone = group_of(staging_, stage);
    return joined.most_tiles() >= Tiling(staging_, alone, target_).most_tiles();
  }

  /// Scratch that spills from the cache still beats far larger temporaries, for stages that cannot be inlined.
  [[nodiscard]] double tolerable_scratch(const Group& group) const {
    double bytes = 0;
    for (const Member& member : group.members) {
      const Stage& stage = staging_.stages[member.stage];
      if (member.is_inner && stage.optional_node == absent)
        bytes += staging_.arrays[stage.outputs[0].access.array].bytes().estimate();
    }
    return bytes / 8;
  }

  const Staging& staging_;
  const runtime::Target& target_;
  std::vector<std::set<int>> readers_;       ///< By array.
  std::vector<std::vector<int>> groups_of_;  ///< By stage.
  std::vector<std::uint64_t> ancestry_;      ///< By stage: its sources, and those of the stages that feed it.
  std::string refusal_;
  std::vector<Group> groups_;  ///< The last to run comes first.
};

}  // namespace

std::vector<Group> fuse(const Staging& staging, const runtime::Target& target) { return Fuser(staging, target).run(); }

}  // namespace weft::codegen

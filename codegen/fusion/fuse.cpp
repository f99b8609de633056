#include "codegen/fusion/fuse.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "codegen/fusion/tiling.hpp"
#include "codegen/fusion/windows.hpp"

namespace weft::codegen {
namespace {

/// Bounds on the size of one function.
constexpr std::size_t most_members = 32;
constexpr int costliest_group = 4000;

/// Where a stage is computed.
struct Join {
  enum class Way : std::uint8_t {
    None,         ///< In a group of its own.
    Readers,      ///< In each group that reads it, into scratch.
    FirstReader,  ///< In the first of those to run, which fills the whole array as it goes.
    Beside,       ///< In a group that does not read it, and that runs before all that do.
  };
  Way way = Way::None;
  int group = absent;  ///< For the last two.
};

class Fuser {
  using Way = Join::Way;

 public:
  Fuser(const Staging& staging, const runtime::Target& target)
      : staging_(staging), target_(target), readers_(staging.stages.size()), groups_of_(staging.stages.size()) {
    std::vector<std::vector<int>> writers(staging.arrays.size());
    for (int number = 0; const Stage& stage : staging.stages) {
      ancestry_.push_back(stage.sources);
      for (const Access& read : stage.body.loads()) {
        if (stage.is_final_copy) break;
        for (const int writer : writers[read.array]) {
          readers_[writer].insert(number);
          ancestry_[number] |= ancestry_[writer];
        }
      }
      for (const Output& output : stage.outputs) writers[output.access.array].push_back(number);
      ++number;
    }
  }

  std::vector<Group> run(Chooser& chooser) && {
    for (int stage = static_cast<int>(staging_.stages.size()); stage-- > 0;) {
      const Join join = choose_join(stage, chooser);
      groups_of_[stage] = groups_for(stage, join);
      for (const int number : groups_of_[stage]) groups_[number] = joined(stage, join.way, groups_[number]);
      if (join.way != Way::None) continue;
      groups_of_[stage] = {static_cast<int>(groups_.size())};
      groups_.push_back(group_of(staging_, stage));
      groups_.back().boundary = refusal_;
    }
    std::ranges::reverse(groups_);
    return std::move(groups_);
  }

 private:
  Join choose_join(int stage, Chooser& chooser) {
    const std::vector<Join> valid = valid_joins(stage);
    const Join preferred = preferred_join(stage, valid);
    if (!chooser.is_listing()) return preferred;
    const auto name_of = [this](const Join& join) -> std::string {
      if (join.way == Way::Beside) return "beside_" + root_of(join.group).name;
      return join.way == Way::None ? "none" : join.way == Way::Readers ? "readers" : "first_reader";
    };
    Choice choice{staging_.stages[stage].name + ".join", name_of(preferred)};
    std::ranges::transform(valid, std::back_inserter(choice.alternatives), name_of);
    choice.stake = stake_of(stage, preferred);
    if (preferred.way != Way::None) refusal_ = "it was chosen to stay apart";
    return *std::ranges::find(valid, chooser.choose(std::move(choice)), name_of);
  }

  /// The rules are least sure of a stage that they leave in a temporary, or that makes its readers' tiles narrow.
  [[nodiscard]] double stake_of(int stage, const Join& preferred) const {
    constexpr double cost_of_a_temporary = 40;
    const auto loses_an_axis = [&](int group) {
      return joined(stage, preferred.way, groups_[group]).root().footprints != groups_[group].root().footprints;
    };
    const Stage& own = staging_.stages[stage];
    const double size = iterations_of(own.axes).estimate();
    if (preferred.way == Way::None) return readers_[stage].empty() ? 0 : size * cost_of_a_temporary;
    const double work = size * (work_per_output(own).estimate() + cost_of_a_temporary);
    return std::ranges::any_of(groups_for(stage, preferred), loses_an_axis) ? work : size;
  }

  [[nodiscard]] const Stage& root_of(int group) const { return staging_.stages[groups_[group].root().stage]; }
  [[nodiscard]] double bytes_of(int stage) const {
    return staging_.arrays[staging_.stages[stage].outputs[0].access.array].bytes().estimate();
  }
  [[nodiscard]] bool stands_alone(const Stage& stage) const {
    return stage.is_final_copy || stage.is_stored_whole || (stage.recurrence && target_.is_gpu());
  }

  [[nodiscard]] std::set<int> groups_for(int stage, const Join& join) const {
    if (join.way != Way::Readers) return join.way == Way::None ? std::set<int>() : std::set{join.group};
    std::set<int> groups;
    for (const int reader : readers_[stage]) groups.insert(groups_of_[reader].begin(), groups_of_[reader].end());
    return groups;
  }

  [[nodiscard]] std::vector<Join> valid_joins(int stage) const {
    std::vector<Join> valid = {{}};
    if (stands_alone(staging_.stages[stage])) return valid;
    const std::set<int> readers = groups_for(stage, {Way::Readers});
    const int first_reader = readers.empty() ? -1 : *readers.rbegin();
    if (!readers.empty() && !staging_.stages[stage].fills_target) valid.push_back({Way::Readers});
    for (int group = first_reader + 1; group < std::ssize(groups_); ++group) {
      if (!stands_alone(root_of(group))) valid.push_back({Way::Beside, group});
    }
    if (!readers.empty() && is_divided_by_tiles(as_producer(stage, groups_[first_reader]), groups_[first_reader]))
      valid.push_back({Way::FirstReader, first_reader});
    return valid;
  }

  /// The rules. If they leave the stage alone, `refusal_` says why.
  Join preferred_join(int stage, const std::vector<Join>& valid) {
    const Stage& own = staging_.stages[stage];
    const auto is_buffer = [this](const Output& output) { return staging_.arrays[output.access.array].is_for_overlap; };
    const std::size_t readers = groups_for(stage, {Way::Readers}).size();
    std::vector<Way> ways;  // In the order of preference.
    if (stands_alone(own)) {
      refusal_ = own.is_final_copy ? "each target is copied by itself" : "its values are stored whole";
    } else if (is_deep_and_small(own)) {
      refusal_ = "its blocks are better shared out than its results";
    } else if (readers == 0) {
      refusal_ = std::ranges::any_of(own.outputs, is_buffer)
                     ? "every operand must be read before a target that overlaps it is written"
                     : "the next result has another shape, and reads other operands";
      ways = {Way::Beside};
    } else {
      refusal_ = "several later kernels read its values";
      if (own.fills_target) ways.push_back(Way::Beside);
      if (own.fills_target || (readers > 1 && own.optional_node == absent)) {
        ways.push_back(Way::FirstReader);
      } else if (readers == 1 || !own.is_worth_storing) {
        ways.push_back(Way::Readers);
      }
      if (!own.fills_target && own.reduced && !is_dot(own)) ways.push_back(Way::Beside);
    }
    for (const Way way : ways) {
      for (const Join& join : valid) {
        if (join.way != way) continue;
        // Side by side, two stages gain only if they read an array in common, directly or through other stages.
        if (way == Way::Beside && (ancestry_[groups_[join.group].root().stage] & ancestry_[stage]) == 0) continue;
        const char* reason = nullptr;
        for (const int number : groups_for(stage, join))
          reason = reason != nullptr ? reason : reason_against(stage, way, groups_[number]);
        if (reason == nullptr) return join;
        if (readers == 0 || (readers == 1 && way == Way::Readers)) refusal_ = reason;
      }
    }
    return {};
  }

  /// Whether it is a product with several blocks along the summed axis, whose results all fit the cache.
  [[nodiscard]] bool is_deep_and_small(const Stage& stage) const {
    return is_dot(stage) && stage.reduced->part == graph::ReducePart::Blocks &&
           (target_.is_gpu() || uneven_blocks_of(stage) == absent) &&
           staging_.arrays[stage.outputs[0].access.array].bytes().constant().value_or(INT64_MAX) <= target_.l2_bytes;
  }

  [[nodiscard]] Member as_producer(int stage, const Group& group) const {
    const Stage& producer = staging_.stages[stage];
    Member member{stage, std::vector<AxisFootprint>(producer.axes.size())};
    bool is_first = true;
    for (const Member& reader : group.members) {
      for (const Access& read : staging_.stages[reader.stage].body.loads()) {
        if (output_to(producer.outputs, read.array) == nullptr) continue;
        for (std::size_t axis = 0; axis < producer.axes.size(); ++axis) {
          const AxisFootprint on_axis = footprint_of(read.position[axis], staging_.stages[reader.stage], reader);
          if (!producer.axes[axis].is_ordered)
            member.footprints[axis] = is_first ? on_axis : unite(member.footprints[axis], on_axis);
        }
        is_first = false;
      }
    }
    return member;
  }

  /// Whether each of the stage's elements is in the footprint of exactly one tile.
  [[nodiscard]] bool is_divided_by_tiles(const Member& member, const Group& group) const {
    const std::vector<Loop>& root_axes = staging_.stages[group.root().stage].axes;
    for (std::size_t axis = 0; const AxisFootprint& on_axis : member.footprints) {
      const Index& extent = staging_.stages[member.stage].axes[axis++].extent;
      if (on_axis.axis != absent &&
          (on_axis != AxisFootprint{on_axis.axis} || extent != root_axes[on_axis.axis].extent))
        return false;
    }
    return true;
  }

  /// Tiles the stage's axes like the root's, where their extents are equal. Nothing in the group needs a halo of it.
  [[nodiscard]] Member as_sibling(int stage, const Group& group) const {
    const std::vector<Loop>& axes = staging_.stages[stage].axes;
    const std::vector<Loop>& root_axes = staging_.stages[group.root().stage].axes;
    Member member{stage, std::vector<AxisFootprint>(axes.size())};
    for (std::size_t axis = 0; axis < std::min(axes.size(), root_axes.size()); ++axis) {
      if (axes[axis].extent == root_axes[axis].extent && !axes[axis].is_ordered)
        member.footprints[axis] = group.root().footprints[axis];
    }
    return member;
  }

  /// The group with the stage in it, tiled only on the axes that the stage's footprint follows.
  [[nodiscard]] Group joined(int stage, Way way, Group group) const {
    Member member = way == Way::Beside ? as_sibling(stage, group) : as_producer(stage, group);
    member.is_inner = way == Way::Readers;
    group.members.push_back(std::move(member));
    for (int axis = 0; axis < std::ssize(group.root().footprints); ++axis) {
      if (std::ranges::count(group.members.back().footprints, axis, &AxisFootprint::axis) != 1) group.untile(axis);
    }
    return group;
  }

  /// Why the rules keep the stage out of a group, or null if they do not.
  [[nodiscard]] const char* reason_against(int stage, Way way, const Group& before) const {
    if (target_.is_gpu() && staging_.stages[before.root().stage].outputs[0].update)
      return "a scatter may take several passes";
    if (target_.is_gpu() && staging_.stages[before.root().stage].recurrence)
      return "a loop gives each element a thread";
    int cost = staging_.stages[stage].body.cost();
    for (const Member& other : before.members) cost += staging_.stages[other.stage].body.cost();
    if (before.members.size() >= most_members || cost > costliest_group)
      return "one function would be too large to compile quickly";

    const Group after = joined(stage, way, before);
    const bool loses_an_axis = after.root().footprints != before.root().footprints;
    if (staging_.is_a_step && !target_.is_gpu() && rules_out_windows(stage, before, after))
      return "its readers need it along a whole outer axis, on which the loop could then not run in windows";
    if (!target_.is_gpu() && is_small_with_halo(stage))
      return "it is small, and a product reads it with a halo, which would make that product's tiles worse";
    const Tiling was(staging_, before, target_);
    const Tiling now(staging_, after, target_);
    // A large temporary is worse than a group that has too few tiles at some sizes.
    constexpr double large_stage = 1 << 16;
    const bool needs_no_more = iterations_of(staging_.stages[stage].axes).estimate() > large_stage
                                   ? now.wanted_tiles() == was.wanted_tiles()
                                   : now.tiles_for_work() == was.tiles_for_work();
    const bool is_no_worse = !loses_an_axis && needs_no_more && now.most_tiles() >= was.most_tiles();
    // Once an axis is lost, count only wide tiles: on a GPU, narrow ones would make several blocks fetch one sector.
    const double tiles = loses_an_axis ? now.wide_tiles() : now.most_tiles();
    if (tiles < now.wanted_tiles() && !is_no_worse && (loses_an_axis || !keeps_its_blocks(stage, now))) {
      return loses_an_axis ? "each tile of its readers needs its values along a whole axis, which would leave "
                             "too few tiles for the threads"
                           : "its readers have too few tiles to share its work among the threads";
    }
    if (!target_.is_gpu() && loses_an_axis && now.least_scratch_bytes() > now.scratch_budget() &&
        now.least_scratch_bytes() - was.least_scratch_bytes() > 8 * bytes_of(stage))
      return "it is small, and its readers' tiles would have to take a whole axis that it lacks";
    const auto has_halo = [](const AxisFootprint& on_axis) { return on_axis.high > on_axis.low; };
    if (!target_.is_gpu() && is_dot(staging_.stages[stage]) &&
        std::ranges::any_of(after.members.back().footprints, has_halo) &&
        now.least_scratch_bytes() > static_cast<double>(target_.l2_bytes))
      return "it is a product, and tiles that fit the cache would compute too much of it twice";
    if (now.least_scratch_bytes() > std::max(now.scratch_limit(), target_.is_gpu() ? 0 : tolerable_scratch(after))) {
      return target_.is_gpu() ? "what one tile of its readers needs might not fit shared memory"
                              : "what one tile of its readers needs would not fit the cache";
    }
    return nullptr;
  }

  [[nodiscard]] bool is_small_with_halo(int stage) const {
    const Stage& own = staging_.stages[stage];
    const auto reads_windows = [&](int reader) {
      const Stage& product = staging_.stages[reader];
      return is_dot(product) && std::ranges::any_of(product.body.loads(), [&](const Access& read) {
               return output_to(own.outputs, read.array) != nullptr &&
                      std::ranges::any_of(read.position, [&](const Index& index) {
                        return index.depends_on(product.reduced->loop.variable) &&
                               std::ranges::any_of(product.axes, [&](const Loop& axis) {
                                 return index.depends_on(axis.variable) &&
                                        !product.reduced->origin.depends_on(axis.variable);
                               });
                      });
             });
    };
    return bytes_of(stage) <= static_cast<double>(target_.l2_bytes) / 2 &&
           std::ranges::any_of(readers_[stage], reads_windows);
  }

  /// As for a field that is rolled by the next.
  [[nodiscard]] bool rules_out_windows(int stage, const Group& before, const Group& after) const {
    const Stage& own = staging_.stages[stage];
    const Stage& root = staging_.stages[before.root().stage];
    if (own.reduced || root.reduced || own.is_scan || own.recurrence || own.axes.size() != root.axes.size())
      return false;
    for (std::size_t axis = 0; axis + 1 < root.axes.size(); ++axis) {
      if (own.axes[axis].extent == root.axes[axis].extent &&
          root.axes[axis].extent.estimate() >= shortest_window_axis &&
          after.root().footprints[axis] != before.root().footprints[axis])
        return true;
    }
    return false;
  }

  /// Whether it is a product on a GPU that has as many tiles in the joined group as it would have alone.
  [[nodiscard]] bool keeps_its_blocks(int stage, const Tiling& joined) const {
    if (!target_.is_gpu() || !is_dot(staging_.stages[stage])) return false;
    const Group alone = group_of(staging_, stage);
    return joined.most_tiles() >= Tiling(staging_, alone, target_).most_tiles();
  }

  /// A stage that cannot be inlined would otherwise be a temporary, so its scratch may take an eighth of that.
  [[nodiscard]] double tolerable_scratch(const Group& group) const {
    double bytes = 0;
    for (const Member& member : group.members) {
      if (member.is_inner && staging_.stages[member.stage].optional_node == absent) bytes += bytes_of(member.stage);
    }
    return bytes / 8;
  }

  const Staging& staging_;
  const runtime::Target& target_;
  std::vector<std::set<int>> readers_;    ///< By stage.
  std::vector<std::set<int>> groups_of_;  ///< By stage.
  std::vector<std::uint64_t> ancestry_;   ///< By stage: its sources, and those of the stages that feed it.
  const char* refusal_ = "";
  std::vector<Group> groups_;  ///< The last to run comes first.
};

}  // namespace

std::vector<Group> fuse(const Staging& staging, const runtime::Target& target, Chooser& chooser) {
  return Fuser(staging, target).run(chooser);
}

}  // namespace weft::codegen

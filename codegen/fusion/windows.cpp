#include "codegen/fusion/windows.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/fusion/local_axis.hpp"
#include "codegen/fusion/tiling.hpp"
#include "core/storage/memory.hpp"

namespace weft::codegen {
namespace {

using graph::NodeId;

/// A smaller state stays in the first cache, and on one thread.
constexpr double fewest_elements = 2048;
/// A second axis is cut only where a slice across the first has this many elements.
constexpr double fewest_across = 1024;
/// A deeper product is better shared out by its own tiles, which each read only a part of the other factor.
constexpr std::int64_t deepest_product = 64;

class WindowFinder {
 public:
  WindowFinder(const graph::LoopStep& step, const SizedGraph& sized, const std::set<NodeId>& inlined,
               const Fusion& fusion)
      : step_(step), sized_(sized), graph_(sized.graph), inlined_(inlined), fusion_(fusion) {}

  Windows run() && {
    const auto states = std::span(graph_.results).first(static_cast<std::size_t>(step_.state_count));
    if (states.empty() || !keeps_its_states_apart()) return {};
    const graph::Dims& shape =
        graph_[std::ranges::max(states, {}, [&](const auto& of) { return sized_.size_of(graph_[of.node].shape); }).node]
            .shape;
    double size = sized_.size_of(shape);
    if (size < fewest_elements) return {};
    found_.of_groups.resize(fusion_.groups.size());
    for (int axis = 0; axis < std::ssize(shape) && found_.axes.size() < 2; ++axis) {
      const double extent = sized_.index_of(shape[axis]).estimate();
      if (!found_.axes.empty() && (size < fewest_across || step_.has_condition)) break;
      if (extent >= shortest_window_axis && (try_axis(shape, axis, false) || try_axis(shape, axis, true)))
        size /= extent;
    }
    return found_.axes.empty() ? Windows() : std::move(found_);
  }

 private:
  /// A state must have two arrays, each in the shape in which it is read.
  [[nodiscard]] bool keeps_its_states_apart() const {
    for (int k = 0; k < step_.state_count; ++k) {
      const graph::Result& next = graph_.results[k];
      if (!next.aliases.empty() || graph_[next.node].shape != step_.graph[step_.graph.results[k].node].shape)
        return false;
    }
    return true;
  }

  /// States of another rank are matched by their first axes, or by their last.
  bool try_axis(const graph::Dims& largest, int axis, bool from_last) {
    std::vector<int> of_states;
    std::vector<int> axes(graph_.nodes.size(), absent);
    for (int k = 0; k < step_.state_count; ++k) {
      const auto rank = static_cast<int>(graph_[graph_.results[k].node].shape.size());
      const int own = of_states.emplace_back(from_last ? axis + rank - static_cast<int>(largest.size()) : axis);
      if (own < 0 || own >= rank) return false;
      for (NodeId id = 0; id < graph_.size(); ++id) {
        if (graph_[id].kind() == graph::NodeKind::Load && graph_[id].slot() == step_.inputs[k]) axes[id] = own;
      }
    }
    std::optional<FollowedAxis> followed = follow_axis(sized_, std::move(axes), inlined_);
    if (!followed) return false;
    for (int k = 0; k < step_.state_count; ++k) {
      if (followed->axes[graph_.results[k].node] != of_states[k]) return false;
    }
    if (step_.has_condition && !has_independent_rows(*followed, largest[axis], of_states[0])) return false;
    followed->local.extent = sized_.index_of(largest[axis]);
    const double across = sized_.size_of({largest.begin() + axis + 1, largest.end()});
    if (across < shortest_window_axis) followed->local.described.granule = runtime::cache_line / 4;
    return cut_groups(*followed);
  }

  /// Rows can then leave the loop by themselves, each when its own part of the condition ends.
  [[nodiscard]] bool has_independent_rows(const FollowedAxis& followed, graph::Dim extent, int of_condition) const {
    const auto stays = [](const runtime::Move& move) { return move.start == absent; };
    const auto is_zero = [](const auto& sizes) { return sizes.first == 0 && sizes.second == 0; };
    return of_condition == 0 && graph_[graph_.results[0].node].shape[0] == extent &&
           std::ranges::all_of(followed.local.described.moves, stays) &&
           std::ranges::all_of(followed.local.sizes_of_moves, is_zero);
  }

  /// The axis of the root that alone decides which elements of their arrays the group's stages write.
  int axis_to_cut(const Group& group, FollowedAxis& followed) const {
    const std::vector<Stage>& stages = fusion_.staging.stages;
    int cut = absent;
    for (const Member& member : group.members) {
      const Stage& stage = stages[member.stage];
      if (stage.call || stage.settling_value) return absent;
      if (is_dot(stage) && stage.reduced->constant_bound.value_or(INT64_MAX) > deepest_product) return absent;
      for (const Output& output : member.is_inner ? std::span<const Output>() : stage.outputs) {
        if (output.node == absent || followed.axes[output.node] == absent || output.update) return absent;
        const Index& written = output.access.position[followed.axes[output.node]];
        const auto own =
            std::ranges::find(stage.axes, written, [](const Loop& of) { return Index::variable(of.variable); });
        if (own == stage.axes.end()) return absent;
        const AxisFootprint& footprint = member.footprints[own - stage.axes.begin()];
        if (cut == absent) cut = footprint.axis;
        if (cut == absent || footprint != AxisFootprint{cut} ||
            own->extent != stages[group.root().stage].axes[cut].extent)
          return absent;
        followed.local.described.stored.push_back(followed.numbers[output.node]);
      }
      for (const AxisFootprint& footprint : member.footprints) {
        std::int64_t& shortest = followed.local.described.shortest;
        if (footprint.axis == cut) shortest = std::max(shortest, least_for_halo(footprint));
      }
    }
    return cut;
  }

  bool cut_groups(FollowedAxis& followed) {
    std::vector<int> cuts;
    for (const Group& group : fusion_.groups) {
      const std::vector<Window>& earlier = found_.of_groups[cuts.size()];
      const int cut = cuts.emplace_back(axis_to_cut(group, followed));
      if (cut == absent || (!earlier.empty() && earlier[0].axis == cut)) return false;
    }
    std::vector<int>& stored = followed.local.described.stored;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].inputs.empty() && followed.axes[id] != absent) stored.push_back(followed.numbers[id]);
    }
    std::ranges::sort(stored);

    const graph::Slot slot = step_.counters + graph::LoopStep::first_window + 2 * static_cast<int>(found_.axes.size());
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      const Index& extent = fusion_.staging.stages[fusion_.groups[i].root().stage].axes[cuts[i]].extent;
      const std::int64_t highest = extent.upper_bound().value_or(-1);
      found_.of_groups[i].push_back(
          {cuts[i], Index::argument(slot, 0, highest), Index::argument(slot + 1, 0, highest, extent.estimate())});
    }
    found_.axes.push_back(std::move(followed.local));
    return true;
  }

  const graph::LoopStep& step_;
  const SizedGraph& sized_;
  const graph::Graph& graph_;
  const std::set<NodeId>& inlined_;
  const Fusion& fusion_;
  Windows found_;
};

}  // namespace

Windows find_windows(const graph::LoopStep& step, const SizedGraph& sized, const std::set<NodeId>& inlined,
                     const Fusion& fusion) {
  return WindowFinder(step, sized, inlined, fusion).run();
}

}  // namespace weft::codegen

#include "codegen/rewrite/push_gathers.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <utility>

#include "codegen/rewrite/rebuild.hpp"
#include "core/process/bytes.hpp"

namespace weft::codegen {
namespace {

using graph::absent;
using graph::Node;
using graph::NodeId;
using graph::NodeKind;

/// The whole reduction may have other readers, and then the picked part is extra work.
constexpr double largest_share = 0.25;
/// Bounds the recursion, and the nodes that one gather can add.
constexpr std::size_t most_steps = 256;

/// The elements of a node that are wanted, as a gather would read them.
struct Picks {
  graph::Dims shape;
  std::vector<graph::AxisRead> reads{};
  std::vector<NodeId> indices{};  ///< One for each read, which is absent unless that is indexed.
};

bool passes_picks_on(const Node& node) { return node.kind() == NodeKind::Elementwise || is_plain_view(node); }

class GatherPusher {
 public:
  GatherPusher(const SizedGraph& sized, graph::GraphBuilder& builder, std::vector<bool>& is_over_reduction)
      : sized_(sized), builder_(builder), is_over_reduction_(is_over_reduction) {}

  NodeId push(const Node& gather) {
    Picks picks{gather.shape, {gather.reads().begin(), gather.reads().end()}};
    for (auto next = indices_of(gather).begin(); const graph::AxisRead& read : picks.reads)
      picks.indices.push_back(read.is_indexed ? *next++ : absent);
    return is_small_part(picks, gather.inputs[0]) ? pick(gather.inputs[0], picks) : builder_.add(gather);
  }

 private:
  [[nodiscard]] bool is_small_part(const Picks& picks, NodeId id) const {
    return sized_.size_of(picks.shape) <= largest_share * sized_.size_of(builder_[id].shape);
  }

  bool is_over_reduction(NodeId id) {
    while (std::ssize(is_over_reduction_) <= id) {
      const Node& node = builder_[static_cast<NodeId>(is_over_reduction_.size())];
      const auto is_over = [this](NodeId input) { return bool{is_over_reduction_[input]}; };
      const bool is_reduction = node.kind() == NodeKind::Reduce && !node.shape.empty();
      is_over_reduction_.push_back(is_reduction ||
                                   (passes_picks_on(node) && std::ranges::any_of(node.inputs, is_over)));
    }
    return is_over_reduction_[id];
  }

  NodeId gather(NodeId id, const Picks& picks) {
    Node node{kind::Gather{picks.reads}, builder_[id].dtype, picks.shape, {id}};
    std::ranges::copy_if(picks.indices, std::back_inserter(node.inputs), [](NodeId of) { return of != absent; });
    if (node.inputs.size() == 1) node.attributes = kind::View{picks.reads};
    return builder_.add(std::move(node));
  }

  NodeId pick(NodeId id, const Picks& picks) {
    const bool has_indices = std::ranges::any_of(picks.reads, &graph::AxisRead::is_indexed);
    if (!has_indices || !is_over_reduction(id)) return gather(id, picks);
    const std::string key = runtime::to_bytes(id, picks.shape, picks.reads, picks.indices);
    if (const auto known = picked_.find(key); known != picked_.end()) return known->second;
    if (++steps_ > most_steps) return gather(id, picks);
    Node node = builder_[id];
    if (node.kind() == NodeKind::Reduce) return picked_[key] = pick_from_reduction(id, picks);
    if (node.kind() == NodeKind::View) return picked_[key] = pick(node.inputs[0], through(node, picks));
    for (NodeId& input : node.inputs) input = builder_[input].shape.empty() ? input : pick(input, picks);
    node.shape = picks.shape;
    return picked_[key] = builder_.add(std::move(node));
  }

  static Picks through(const Node& view, const Picks& picks) {
    Picks below{picks.shape};
    for (const graph::AxisRead& read : view.reads()) {
      below.reads.push_back(read.axis != absent ? picks.reads[read.axis] : read);
      below.indices.push_back(read.axis != absent ? picks.indices[read.axis] : absent);
    }
    return below;
  }

  [[nodiscard]] bool uses_axis(const Picks& picks, int axis) const {
    return std::ranges::count(picks.reads, axis, &graph::AxisRead::axis) > 0 ||
           std::ranges::any_of(picks.indices,
                               [&](NodeId of) { return of != absent && varies_along(builder_, of, axis); });
  }

  /// The picks may repeat along some axes, as those of a broadcast do. The reduction is computed without them.
  NodeId pick_from_reduction(NodeId id, const Picks& picks) {
    Picks below{{}, picks.reads, picks.indices};
    std::vector<int> new_axes, old_axes;
    for (int axis = 0; axis < std::ssize(picks.shape); ++axis) {
      new_axes.push_back(uses_axis(picks, axis) ? static_cast<int>(old_axes.size()) : absent);
      if (new_axes.back() == absent) continue;
      old_axes.push_back(axis);
      below.shape.push_back(picks.shape[axis]);
    }
    if (!is_small_part(below, id)) return gather(id, picks);
    Node node = builder_[id];
    const int reduced = std::exchange(node.as<kind::Reduce>().axis, static_cast<int>(old_axes.size()));
    node.shape = below.shape;
    below.shape.push_back(builder_[node.inputs[0]].shape[reduced]);
    for (graph::AxisRead& read : below.reads) read.axis = read.axis != absent ? new_axes[read.axis] : absent;
    for (NodeId& indices : below.indices)
      indices = indices != absent ? add_view(builder_, indices, new_axes, below.shape) : absent;
    below.reads.insert(below.reads.begin() + reduced, {.axis = node.axis()});
    below.indices.insert(below.indices.begin() + reduced, absent);
    for (NodeId& input : node.inputs) input = pick(input, below);
    return add_view(builder_, builder_.add(std::move(node)), old_axes, picks.shape);
  }

  const SizedGraph& sized_;
  graph::GraphBuilder& builder_;
  std::vector<bool>& is_over_reduction_;  ///< By node of the builder, as far as it is known.
  std::map<std::string, NodeId> picked_;
  std::size_t steps_ = 0;
};

}  // namespace

void push_gathers(SizedGraph& sized) {
  const auto has = [&](NodeKind kind) { return std::ranges::count(sized.graph.nodes, kind, &Node::kind) > 0; };
  if (!has(NodeKind::Gather) || !has(NodeKind::Reduce)) return;
  std::vector<bool> is_over_reduction;
  sized.graph = rebuilt(sized.graph, [&](graph::GraphBuilder& builder, NodeId, Node node, const auto&) {
    if (node.kind() != NodeKind::Gather) return builder.add(std::move(node));
    return GatherPusher(sized, builder, is_over_reduction).push(node);
  });
}

}  // namespace weft::codegen

#include "codegen/rewrite/merge_product_axes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "codegen/ir/strides.hpp"
#include "codegen/rewrite/rebuild.hpp"

namespace weft::codegen {
namespace {

using graph::absent;
using graph::Node;
using graph::NodeId;
using graph::NodeKind;
using Axes = std::vector<int>;

/// The schedule merges longer axes than the first by itself. A run as long as the second hides the division before it.
constexpr double short_axis = 12, long_axis = 32;
/// A copy of a factor or of the result must be a small part of the product's work.
constexpr double least_reuse = 16;

/// The strides of a node that is memory, or a view of it. Other nodes count as row-major arrays.
template <class Nodes>
std::vector<Index> strides_under(const SizedGraph& sized, const Nodes& nodes, NodeId id, int levels = 8) {
  const Node& node = nodes[id];
  if (node.kind() == NodeKind::Load) return sized.strides_of(node.as<kind::Load>().memory, node.shape);
  if (node.kind() != NodeKind::View || levels == 0) return dense_strides(sized.extents_of(node.shape));
  std::vector<Index> strides(node.shape.size());
  for (std::size_t axis = 0; const Index& stride : strides_under(sized, nodes, node.inputs[0], levels - 1)) {
    const graph::AxisRead& read = node.reads()[axis++];
    if (read.axis != absent) strides[read.axis] += stride * sized.index_of(read.step);
    if (read.window != absent) strides[read.window] += stride;
  }
  return strides;
}

/// Whether a factor holds some elements many times, as sliding windows do. A copy of it would be much larger.
template <class Nodes>
bool repeats_elements(const SizedGraph& sized, const Nodes& nodes, NodeId id) {
  for (; nodes[id].kind() == NodeKind::View || nodes[id].kind() == NodeKind::Reshape; id = nodes[id].inputs[0]) {
    if (std::ranges::any_of(nodes[id].reads(), [](const auto& read) { return read.window != absent; })) return true;
  }
  double size = 1;
  double span = 1;
  for (std::size_t axis = 0; const Index& stride : strides_under(sized, nodes, id)) {
    const double extent = sized.index_of(nodes[id].shape[axis++]).estimate();
    size *= stride == 0 ? 1 : extent;
    span += (extent - 1) * std::abs(stride.estimate());
  }
  const bool has_estimates = std::ranges::any_of(nodes[id].strides(), [](const auto& of) { return of.dim.is_symbol; });
  return size > (has_estimates ? 4 : 1) * span;
}

class AxisMerger {
 public:
  AxisMerger(SizedGraph& sized, graph::GraphBuilder& builder, Node dot)
      : sized_(sized), builder_(builder), dot_(std::move(dot)), domain_(builder[dot_.inputs[0]].shape) {
    for (int axis = 0; axis < std::ssize(domain_); ++axis) {
      if (axis == dot_.axis()) continue;
      const bool in_first = varies_along(builder, dot_.inputs[0], axis);
      const bool in_second = varies_along(builder, dot_.inputs[1], axis);
      (in_first == in_second ? batch_ : sides_[in_first ? 0 : 1]).push_back(axis);
    }
    // The result's last axis stays last.
    if (sides_[0].empty() || sides_[1].empty() || sides_[0].back() < sides_[1].back()) return;
    std::swap(sides_[0], sides_[1]);
    std::swap(dot_.inputs[0], dot_.inputs[1]);
  }

  NodeId run() && {
    if (!is_worth_it()) return builder_.add(std::move(dot_));
    graph::Dims merged = shape_of(batch_);
    for (const Axes& side : sides_) merged.push_back(sized_.dim_of(product_of(sized_.extents_of(shape_of(side)))));
    const int depth = static_cast<int>(merged.size());
    Node dot{kind::Reduce{.reducer = graph::Reducer::Dot, .axis = depth}, dot_.dtype, merged};
    merged.push_back(domain_[dot_.axis()]);
    for (int side = 0; side < 2; ++side) {
      Axes axes(batch_.size());
      std::iota(axes.begin(), axes.end(), 0);
      axes.insert(axes.end(), {depth - 2 + side, depth});
      dot.inputs.push_back(add_view(builder_, as_matrices(side, merged[depth - 2 + side]), axes, merged));
    }

    Axes order = batch_;
    kind::Reshape split{{batch_.size(), graph::AxisGroup{1, 1}}};
    for (const Axes& side : sides_) {
      order.insert(order.end(), side.begin(), side.end());
      split.groups.push_back({1, side.size()});
    }
    const NodeId result = builder_.add({std::move(split), dot_.dtype, shape_of(order), {builder_.add(std::move(dot))}});
    for (int& axis : order) axis -= axis > dot_.axis() ? 1 : 0;
    return std::ranges::is_sorted(order) ? result : add_view(builder_, result, order, dot_.shape);
  }

 private:
  [[nodiscard]] graph::Dims shape_of(const Axes& axes) const {
    graph::Dims shape;
    for (const int axis : axes) shape.push_back(domain_[axis]);
    return shape;
  }

  [[nodiscard]] bool is_worth_it() const {
    bool gains = false;
    for (int side = 0; side < 2; ++side) {
      double longest = 1;
      for (const Index& extent : sized_.extents_of(shape_of(sides_[side])))
        longest = std::max(longest, extent.estimate());
      const double size = sized_.size_of(shape_of(sides_[side]));
      if (size < least_reuse || repeats_elements(sized_, builder_, dot_.inputs[side])) return false;
      gains = gains || (longest < short_axis && size >= 4 * longest);
    }
    return gains && sized_.index_of(domain_[dot_.axis()]).estimate() >= least_reuse;
  }

  /// A factor with the shape (batch..., rows, depth). One reshape makes it, even if its depth is a reshape's already.
  NodeId as_matrices(int side, graph::Dim rows) {
    Axes order = batch_;
    order.insert(order.end(), sides_[side].begin(), sides_[side].end());
    graph::Dims shape = shape_of(order);
    Axes places(domain_.size(), absent);
    for (int place = 0; const int axis : order) places[axis] = place++;
    const int depth = places[dot_.axis()] = static_cast<int>(order.size());
    NodeId source = dot_.inputs[side];
    graph::Dims depths = {domain_[dot_.axis()]};
    if (const std::optional<Axes> below = places_under_reshape(builder_[source], places, depth)) {
      source = builder_[builder_[source].inputs[0]].inputs[0];
      places = *below;
      const graph::Dims& whole = builder_[source].shape;
      depths.assign(whole.begin() + (std::ranges::find(places, depth) - places.begin()), whole.end());
    }
    shape.insert(shape.end(), depths.begin(), depths.end());
    kind::Reshape merge{{batch_.size(), graph::AxisGroup{1, 1}}};
    merge.groups.insert(merge.groups.end(), {{sides_[side].size(), 1}, {depths.size(), 1}});
    graph::Dims merged = shape_of(batch_);
    merged.insert(merged.end(), {rows, domain_[dot_.axis()]});
    return builder_.add({std::move(merge), dot_.dtype, std::move(merged), {add_view(builder_, source, places, shape)}});
  }

  /// For a view of a reshape that only merges its last axes into the depth: the place of each axis under the reshape.
  [[nodiscard]] std::optional<Axes> places_under_reshape(const Node& view, const Axes& places, int depth) const {
    if (!is_plain_view(view) || builder_[view.inputs[0]].kind() != NodeKind::Reshape) return std::nullopt;
    const std::vector<graph::AxisGroup>& groups = builder_[view.inputs[0]].as<kind::Reshape>().groups;
    Axes below;
    for (const graph::AxisGroup& group : groups) {
      const int axis = group.outputs == 1 ? view.reads()[below.size()].axis : absent;
      const bool is_last = &group == &groups.back();
      if (axis == absent || (is_last ? group.inputs == 0 : group.inputs != 1) || (places[axis] == depth) != is_last)
        return std::nullopt;
      for (int i = 0; std::cmp_less(i, group.inputs); ++i) below.push_back(places[axis] + i);
    }
    return groups.empty() ? std::nullopt : std::optional(below);
  }

  SizedGraph& sized_;
  graph::GraphBuilder& builder_;
  Node dot_;
  graph::Dims domain_;
  Axes batch_;
  std::array<Axes, 2> sides_;  ///< The axes along which only the first factor varies, and only the second.
};

bool merges_scattered_axes(const SizedGraph& sized, const Node& reshape) {
  const std::vector<Index> strides = strides_under(sized, sized.graph, reshape.inputs[0]);
  const std::vector<Index> extents = sized.extents_of(sized.graph[reshape.inputs[0]].shape);
  std::size_t end = 0;
  return std::ranges::any_of(reshape.as<kind::Reshape>().groups, [&](const graph::AxisGroup& group) {
    const std::size_t begin = std::exchange(end, end + group.inputs);
    Index run = 1;
    for (std::size_t axis = end; axis-- > begin; run *= extents[axis]) {
      if (extents[axis] != 1 && strides[axis] != strides[end - 1] * run)
        return run.estimate() < long_axis || strides[end - 1] != 1;
    }
    return false;
  });
}

}  // namespace

void merge_product_axes(SizedGraph& sized) {
  const auto has_many_axes = [](const Node& node) { return node.is(graph::Reducer::Dot) && node.shape.size() > 2; };
  if (std::ranges::none_of(sized.graph.nodes, has_many_axes)) return;
  sized.graph = rebuilt(sized.graph, [&](graph::GraphBuilder& builder, NodeId, Node node, const auto&) {
    return has_many_axes(node) ? AxisMerger(sized, builder, std::move(node)).run() : builder.add(std::move(node));
  });
}

std::set<NodeId> factors_to_pack(const SizedGraph& sized) {
  const graph::Graph& graph = sized.graph;
  std::set<NodeId> packed;
  for (const Node& dot : graph.nodes) {
    const auto is_windows = [&](NodeId id) { return repeats_elements(sized, graph, id); };
    if (!dot.is(graph::Reducer::Dot) || std::ranges::any_of(dot.inputs, is_windows)) continue;
    for (NodeId id : std::span(dot.inputs).first(2)) {
      const double products = sized.size_of(graph[id].shape);
      while (is_plain_view(graph[id])) id = graph[id].inputs[0];
      if (graph[id].kind() == NodeKind::Reshape && products >= least_reuse * sized.size_of(graph[id].shape) &&
          merges_scattered_axes(sized, graph[id]))
        packed.insert(graph[id].inputs[0]);
    }
  }
  return packed;
}

}  // namespace weft::codegen

#include "graph/narrow.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/region.hpp"

namespace weft::graph {
namespace {

/// Each region of a node repeats the code of all that it is computed from.
constexpr std::size_t most_regions = 16;

/// Regions may overlap, and each reads again what they share, as the rows of a product do its right factor. So the more
/// there are, the less they may hold in all.
bool is_worth_cutting(const Node& node, const std::vector<Region>& regions, bool follows_a_product) {
  if (regions.size() > most_regions) return false;
  if (node.kind() == NodeKind::View) return true;  // It computes nothing, so its input decides.
  double share = 0;
  for (const Region& region : regions) share += share_of(node.shape, region);
  // A product is costly enough to leave out even a border, which must get past the ops after it.
  if (follows_a_product && regions.size() == 1) return share < 1;
  return share * static_cast<double>(regions.size()) <= 0.5;
}

class Narrower {
 public:
  /// Works out from the results backwards which regions of each node are computed.
  explicit Narrower(const Graph& graph) : graph_(graph), regions_(graph.nodes.size()), made_(graph.nodes.size()) {
    std::vector<bool> follows_a_product;
    for (const Node& node : graph.nodes) {
      const auto follows = [&](NodeId input) { return follows_a_product[input]; };
      follows_a_product.push_back(node.is(Reducer::Dot) ||
                                  (node.kind() == NodeKind::Elementwise && std::ranges::any_of(node.inputs, follows)));
    }
    for (const Result& result : graph.results) want(result.node, whole(result.node));
    for (NodeId id = graph.size(); id-- > 0;) {
      const Node& node = graph[id];
      if (!is_worth_cutting(node, regions_[id], follows_a_product[id])) regions_[id] = {whole(id)};
      for (const Region& region : regions_[id]) {
        for (std::size_t i = 0; i < node.inputs.size(); ++i)
          want(node.inputs[i], region_of_input(graph, node, region, i));
      }
    }
  }

  [[nodiscard]] bool gains(Narrowing narrowing) const {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const NodeKind kind = graph_[id].kind();
      const bool counts = narrowing == Narrowing::OfAnyNode || kind == NodeKind::Reduce || kind == NodeKind::Scan;
      if (counts && is_cut(id)) return true;
    }
    return false;
  }

  Graph rewrite() && {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      for (const Region& region : regions_[id]) made_[id].push_back(compute(graph_[id], region));
    }
    std::vector<Result> results = graph_.results;
    for (Result& result : results) result.node = find(result.node, whole(result.node));
    return std::move(builder_).finish(std::move(results), graph_.slot_count, graph_.symbol_count);
  }

 private:
  [[nodiscard]] Region whole(NodeId id) const { return Region(graph_[id].shape.size()); }
  [[nodiscard]] bool is_cut(NodeId id) const { return !std::ranges::all_of(regions_[id], is_whole); }

  void want(NodeId id, const Region& region) {
    std::vector<Region>& regions = regions_[id];
    if (regions.size() > most_regions) return;
    Region computed = steps_to(graph_[id], region).computed;
    if (std::ranges::count(regions, computed) == 0) regions.push_back(std::move(computed));
  }

  NodeId compute(const Node& node, const Region& region) {
    const bool has_reads = node.kind() == NodeKind::View || node.kind() == NodeKind::Gather;
    const bool moves_reads = has_reads && !is_whole(region_of_input(graph_, node, region, 0)) &&
                             (!is_whole(region) || is_cut(node.inputs[0]));
    Node part = node;
    part.shape = shape_within(node.shape, region);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const NodeId input = node.inputs[i];
      const bool is_read_as_before = has_reads && i == 0 && !moves_reads;
      part.inputs[i] = find(input, is_read_as_before ? whole(input) : region_of_input(graph_, node, region, i));
    }
    if (moves_reads || (has_reads && !is_whole(region)))
      std::ranges::copy(reads_within(node, region), part.reads().begin());
    return builder_.add(std::move(part));
  }

  /// The new node that holds a region of an old one.
  NodeId find(NodeId id, const Region& region) {
    const RegionSteps steps = steps_to(graph_[id], region);
    const auto computed = std::ranges::find(regions_[id], steps.computed);
    if (computed == regions_[id].end()) return cut_out(made_[id].front(), region);
    return cut_out(made_[id][computed - regions_[id].begin()], steps.rest);
  }

  /// A view of a new node that changes nothing yet.
  [[nodiscard]] Node view_of(NodeId input) const {
    Node view{
        .attributes = kind::View(), .dtype = builder_[input].dtype, .shape = builder_[input].shape, .inputs = {input}};
    for (int axis = 0; axis < std::ssize(view.shape); ++axis) view.as<kind::View>().reads.push_back({.axis = axis});
    return view;
  }

  /// A read has one start, so each cut of an axis takes another view.
  NodeId cut_out(NodeId id, const Region& region) {
    std::size_t levels = 0;
    for (const RegionAxis& axis : region) levels = std::max(levels, axis.cuts.size());
    for (std::size_t level = 0; level < levels; ++level) {
      Node view = view_of(id);
      for (int axis = 0; axis < std::ssize(region); ++axis) {
        if (level >= region[axis].cuts.size()) continue;
        const Cut& cut = region[axis].cuts[level];
        view.shape[axis] = cut.extent;
        view.reads()[axis] = cut.read;
        if (cut.read.axis != absent) view.reads()[axis].axis = axis;
      }
      id = builder_.add(std::move(view));
    }
    if (std::ranges::count(region, absent, &RegionAxis::tied_to) == std::ssize(region)) return id;
    Node diagonal = view_of(id);
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      if (region[axis].tied_to == absent) continue;
      diagonal.shape[axis] = {1};
      diagonal.reads()[axis].axis = region[axis].tied_to;
    }
    return builder_.add(std::move(diagonal));
  }

  const Graph& graph_;
  GraphBuilder builder_;
  std::vector<std::vector<Region>> regions_;  ///< For each old node.
  std::vector<std::vector<NodeId>> made_;     ///< The new node for each of those.
};

}  // namespace

Graph narrow(Graph graph, Narrowing narrowing) {
  Narrower narrower(graph);
  if (!narrower.gains(narrowing)) return graph;
  return std::move(narrower).rewrite();
}

}  // namespace weft::graph

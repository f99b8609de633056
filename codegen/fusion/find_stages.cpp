#include "codegen/fusion/find_stages.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "codegen/fusion/node_facts.hpp"
#include "codegen/fusion/position.hpp"
#include "codegen/fusion/split_reductions.hpp"
#include "codegen/schedule/order_loops.hpp"

namespace weft::codegen {
namespace {

using graph::Node;
using graph::NodeId;
using graph::NodeKind;
using graph::ReducePart;

// Bounds on the size of one stage's code. An input from memory weighs more than an op, as it takes a register.
constexpr double heaviest_stage = 1200;
constexpr double weight_of_a_load = 12;
constexpr double most_copied_cost = 600;
constexpr int deepest_index = 4;
constexpr int most_results_in_a_stage = 8;
constexpr int most_reductions_in_a_stage = 4;

// What a stage costs: for each of its elements, for each read of one, and to compile.
constexpr double cost_of_a_store = 4;
constexpr double cost_of_a_read = 1;
constexpr double cost_of_a_stage = 20'000;

/// A place where a node is computed or read: in a stage, at a position that depends on the stage's variables.
struct Site {
  int stage;
  Position position;
  bool is_recomputed = false;  ///< Under a node of Lessons::recomputed.
  std::vector<int> input_sites{};
  ValueId value = absent;
};

/// A stage while it is being found.
struct Draft {
  Stage stage;
  std::tuple<int, bool, NodeId> order;  ///< After its inputs, whichever reductions come to share it.
  NodeId first_node = absent;
  int members = 0;
  double weight = 0;
};

class StageFinder {
 public:
  StageFinder(const SizedGraph& sized, const Lessons& lessons)
      : sized_(sized),
        graph_(sized.graph),
        lessons_(lessons),
        facts_(find_node_facts(graph_)),
        sites_(graph_.nodes.size()),
        homes_(graph_.nodes.size()) {}

  /// Sites pass from readers down to inputs, and values then come back up.
  Staging run() && {
    std::vector<std::pair<int, int>> result_sites;
    for (const graph::Result& result : graph_.results) {
      const int stage = stage_for_result(result.node);
      result_sites.emplace_back(stage, add_site(result.node, {stage, own_position(stage)}));
    }
    for (NodeId id = graph_.size(); id-- > 0;) pass_sites_down(id);
    for (NodeId id = 0; id < graph_.size(); ++id) compute_values(id);
    for (int result = 0; const auto& [stage, site] : result_sites) add_result(result++, stage, site);

    std::ranges::stable_sort(drafts_, {}, &Draft::order);
    for (Draft& draft : drafts_) staging_.stages.push_back(std::move(draft.stage));
    return std::move(staging_);
  }

 private:
  int new_stage(NodeId id, std::tuple<int, bool, NodeId> order) {
    Draft& draft = drafts_.emplace_back(Draft{{}, order, id, 1});
    for (const Index& extent : sized_.extents_of(graph_[id].shape)) {
      draft.stage.axes.push_back(make_loop(staging_.new_variable(), extent));
    }
    draft.stage.sources = facts_[id].sources;
    return static_cast<int>(drafts_.size()) - 1;
  }

  [[nodiscard]] Position own_position(int stage) const {
    Position position;
    for (const Loop& axis : drafts_[stage].stage.axes)
      position.push_back(axis.extent == 1 ? 0 : Index::variable(axis.variable));
    return position;
  }

  int stage_for_result(NodeId id) {
    for (int stage = static_cast<int>(drafts_.size()); stage-- > 0;) {
      Draft& draft = drafts_[stage];
      if (graph_[draft.first_node].shape != graph_[id].shape || draft.members == most_results_in_a_stage) continue;
      ++draft.members;
      draft.stage.sources |= facts_[id].sources;
      return stage;
    }
    return new_stage(id, {INT32_MAX, false, 0});
  }

  [[nodiscard]] bool share_a_loop(const Node& a, const Node& b) const {
    const Node& a_input = graph_[a.inputs[0]];
    const Node& b_input = graph_[b.inputs[0]];
    return a.axis == b.axis && a.part == b.part && a_input.shape == b_input.shape &&
           block_length_for(a_input.dtype) == block_length_for(b_input.dtype);
  }

  int stage_for_reduction(NodeId id) {
    const Node& node = graph_[id];
    const std::uint64_t sources = facts_[node.inputs[0]].sources;
    std::vector<int>& peers = reductions_by_level_[facts_[id].level];
    for (const int stage : peers) {
      Draft& draft = drafts_[stage];
      const bool reads_the_same = (draft.stage.sources & sources) != 0 || node.part == ReducePart::Totals;
      if (!reads_the_same || draft.members == most_reductions_in_a_stage ||
          !share_a_loop(graph_[draft.first_node], node))
        continue;
      ++draft.members;
      draft.stage.sources |= sources;
      return stage;
    }
    const int stage = peers.emplace_back(new_stage(id, {facts_[id].level, false, id}));
    const Index length = sized_.index_of(graph_[node.inputs[0]].shape[node.axis]);
    Reduced reduced{make_loop(staging_.new_variable(), length), length, length.constant(), 0, node.part};
    if (node.part == ReducePart::Blocks) {
      const Variable block = drafts_[stage].stage.axes[node.axis].variable;
      const std::int64_t block_length = block_length_for(graph_[node.inputs[0]].dtype);
      reduced = {piece_of(reduced.loop, block, block_length), min(length, block_length), block_length,
                 Index::variable(block) * block_length, node.part};
    }
    drafts_[stage].stage.reduced = reduced;
    drafts_[stage].stage.sources = sources;
    return stage;
  }

  int add_site(NodeId id, Site site) {
    std::vector<Site>& sites = sites_[id];
    const auto found = std::ranges::find_if(
        sites, [&](const Site& other) { return other.stage == site.stage && other.position == site.position; });
    if (found != sites.end()) return static_cast<int>(found - sites.begin());
    sites.push_back(std::move(site));
    return static_cast<int>(sites.size()) - 1;
  }

  [[nodiscard]] Position position_in_input(const Node& node, const Site& site, const Node& input) const {
    if (input.shape.empty()) return {};
    if (node.kind == NodeKind::Elementwise) return site.position;
    if (node.kind != NodeKind::Reduce) return input_position(sized_, node, site.position);
    const Reduced& reduced = *drafts_[site.stage].stage.reduced;
    Position position = site.position;
    if (node.part != ReducePart::Blocks) position.insert(position.begin() + node.axis, Index());
    position[node.axis] = reduced.origin + Index::variable(reduced.loop.variable);
    return position;
  }

  void inline_at(NodeId id, Site& site) {
    const Node& node = graph_[id];
    const bool is_recomputed = site.is_recomputed || lessons_.recomputed.contains(id);
    drafts_[site.stage].weight += facts_[id].own_cost;
    for (const NodeId input : node.inputs) {
      const std::size_t known = sites_[input].size();
      site.input_sites.push_back(
          add_site(input, {site.stage, position_in_input(node, site, graph_[input]), is_recomputed}));
      if (graph_[input].kind == NodeKind::Load && sites_[input].size() > known)
        drafts_[site.stage].weight += weight_of_a_load;
    }
  }

  /// How often an inlined node would be computed at a site. It is hoisted out of an inner loop that it does not use.
  [[nodiscard]] double evaluations_at(const Site& site) const {
    const Stage& stage = drafts_[site.stage].stage;
    double count = stage.reduced ? stage.reduced->longest.estimate() : 1;
    for (const Loop& axis : stage.axes) count *= axis.extent.estimate();
    if (site.position.empty() || (!stage.reduced && stage.axes.empty())) return 1;
    const Variable inner = (stage.reduced ? stage.reduced->loop : stage.axes.back()).variable;
    if (std::ranges::any_of(site.position, [&](const Index& index) { return index.depends_on(inner); })) return count;
    return count / (stage.reduced ? stage.reduced->longest : stage.axes.back().extent).estimate();
  }

  /// Whether inlining would make some stage's code too large.
  [[nodiscard]] bool must_be_stage(NodeId id) const {
    const std::vector<Site>& sites = sites_[id];
    const auto is_too_deep = [](const Site& site) {
      return std::ranges::any_of(site.position, [](const Index& index) { return index.depth() > deepest_index; });
    };
    const auto is_too_heavy = [this](const Site& site) { return drafts_[site.stage].weight > heaviest_stage; };
    if (graph_[id].inputs.empty()) return false;
    if (std::ranges::any_of(sites, is_too_deep)) return true;
    return graph_[id].kind == NodeKind::Elementwise &&
           (std::ranges::any_of(sites, is_too_heavy) ||
            static_cast<double>(sites.size() - 1) * facts_[id].inlined_cost > most_copied_cost);
  }

  void pass_sites_down(NodeId id) {
    const Node& node = graph_[id];
    if (sites_[id].empty()) return;
    int stage = absent;
    if (node.kind == NodeKind::Reduce) {
      stage = stage_for_reduction(id);
    } else if (must_be_stage(id)) {
      stage = new_stage(id, {facts_[id].level, true, id});
    } else if (node.kind == NodeKind::Elementwise) {
      stage = stage_if_cheaper(id);
    }
    if (stage != absent) return inline_at(id, homes_[id].emplace(Site{stage, own_position(stage)}));
    for (Site& site : sites_[id]) inline_at(id, site);
  }

  int stage_if_cheaper(NodeId id) {
    double size = 1;
    for (const graph::Dim extent : graph_[id].shape) size *= sized_.index_of(extent).estimate();
    double evaluations = 0;
    double most = 0;
    for (const Site& site : sites_[id]) {
      evaluations += evaluations_at(site);
      most = std::max(most, evaluations_at(site));
    }
    // A value that is broadcast is small beside its readers, so it is worth even a temporary.
    const bool is_broadcast = most >= 16 * size;
    const bool is_recomputed =
        lessons_.recomputed.contains(id) || std::ranges::any_of(sites_[id], &Site::is_recomputed);
    const double saved = (evaluations - size) * facts_[id].inlined_cost;
    if (saved <= size * cost_of_a_store + evaluations * cost_of_a_read + cost_of_a_stage) return absent;
    if (is_recomputed && !is_broadcast) return absent;
    const int stage = new_stage(id, {facts_[id].level, true, id});
    if (!is_broadcast) drafts_[stage].stage.optional_node = id;
    return stage;
  }

  ValueId value_at(NodeId id, const Site& site, ArrayId operand) {
    const Node& node = graph_[id];
    Body& body = drafts_[site.stage].stage.body;
    Value value{.kind = Value::Kind::Apply, .dtype = node.dtype, .op = node.op};
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      value.operands[i] = sites_[node.inputs[i]][site.input_sites[i]].value;
    switch (node.kind) {
      case NodeKind::Load: return body.load(node.dtype, access_to(staging_.arrays, operand, site.position));
      case NodeKind::Scalar:
        return body.add({.kind = Value::Kind::Scalar,
                         .dtype = node.dtype,
                         .bits = static_cast<std::uint64_t>(node.memory.address)});
      case NodeKind::Constant: return body.constant(node.dtype, node.bits);
      case NodeKind::Iota: return body.position(node.dtype, site.position[0]);
      case NodeKind::Elementwise: return body.add(value);
      default: return value.operands[0];
    }
  }

  ArrayId add_callers_array(Array::Home home, const Node& node, const graph::Memory& memory) {
    return staging_.add(
        {home, node.dtype, sized_.extents_of(node.shape), sized_.strides_of(memory, node.shape), memory.address});
  }

  /// An array for a stage's values, laid out in the order in which the stage will walk its own inputs.
  ArrayId add_stage_array(const Stage& stage, const Node& node, std::string reason) {
    std::vector<std::size_t> order = order_by_stride(stage.axes, accesses_of(stage), staging_.arrays);
    if (node.kind == NodeKind::Reduce && node.part == ReducePart::Blocks) {  // Totals have their lanes across the rest.
      std::ranges::stable_partition(order, [&](std::size_t axis) { return std::cmp_equal(axis, node.axis); });
    }
    Array array{.dtype = node.dtype, .extents = sized_.extents_of(node.shape), .reason = std::move(reason)};
    array.strides = dense_strides(array.extents, order);
    return staging_.add(std::move(array));
  }

  static std::string reason_for(const Node& node) {
    if (node.kind != NodeKind::Reduce)
      return "holds a value that would be costly to compute at each place that reads it";
    return fmt::format("holds the {} {} axis {}", name_of(node.reducer),
                       node.part == ReducePart::Blocks ? "of each block of" : "along", node.axis);
  }

  void compute_values(NodeId id) {
    const Node& node = graph_[id];
    if (const std::optional<Site>& home = homes_[id]) {
      Output output{{}, value_at(id, *home, absent), node.reducer};
      if (node.kind == NodeKind::Reduce && node.inputs.size() > 1)
        output.label = sites_[node.inputs[1]][home->input_sites[1]].value;
      const ArrayId array = add_stage_array(drafts_[home->stage].stage, node, reason_for(node));
      output.access = access_to(staging_.arrays, array, home->position);
      drafts_[home->stage].stage.outputs.push_back(std::move(output));
      for (Site& site : sites_[id]) {
        site.value = drafts_[site.stage].stage.body.load(node.dtype, access_to(staging_.arrays, array, site.position));
      }
      return;
    }
    const ArrayId operand =
        node.kind == NodeKind::Load ? add_callers_array(Array::Home::Operand, node, node.memory) : absent;
    for (Site& site : sites_[id]) site.value = value_at(id, site, operand);
  }

  void add_result(int number, int stage, int site) {
    const graph::Result& result = graph_.results[number];
    const Node& node = graph_[result.node];
    ValueId value = sites_[result.node][site].value;
    if (const auto buffered = lessons_.buffered.find(number); buffered != lessons_.buffered.end()) {
      const ArrayId buffer =
          add_stage_array(drafts_[stage].stage, Node{.dtype = node.dtype, .shape = node.shape}, buffered->second);
      staging_.arrays[buffer].is_for_overlap = true;
      drafts_[stage].stage.outputs.push_back({access_to(staging_.arrays, buffer, own_position(stage)), value});
      stage = new_stage(result.node, {INT32_MAX, true, 0});
      drafts_[stage].stage.is_final_copy = true;
      value = drafts_[stage].stage.body.load(node.dtype, access_to(staging_.arrays, buffer, own_position(stage)));
    }
    const ArrayId target = add_callers_array(Array::Home::Target, node, result.memory);
    drafts_[stage].stage.outputs.push_back(
        {.access = access_to(staging_.arrays, target, own_position(stage)), .value = value, .result = number});
  }

  const SizedGraph& sized_;
  const graph::Graph& graph_;
  const Lessons& lessons_;
  std::vector<NodeFacts> facts_;
  std::vector<std::vector<Site>> sites_;    ///< Where each node is read.
  std::vector<std::optional<Site>> homes_;  ///< Where a node that is a stage is computed.
  std::vector<Draft> drafts_;
  std::map<int, std::vector<int>> reductions_by_level_;
  Staging staging_;
};

}  // namespace

Staging find_stages(const SizedGraph& sized, const Lessons& lessons) { return StageFinder(sized, lessons).run(); }

}  // namespace weft::codegen

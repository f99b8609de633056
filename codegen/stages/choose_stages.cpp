// Which nodes get loops of their own, and which of them share those.

#include <algorithm>

#include <fmt/format.h>

#include "codegen/ir/quotients.hpp"
#include "codegen/rewrite/split_reductions.hpp"
#include "codegen/stages/stage_finder.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::codegen {
namespace {

using graph::ReducePart;
using graph::Reducer;

// Bounds on the size of one stage's code.
constexpr double heaviest_stage = 1200;
constexpr double most_copied_cost = 600;
constexpr int deepest_index = 4;
constexpr std::size_t most_index_terms = 128;
constexpr int most_results_in_a_stage = 8;
constexpr int most_reductions_in_a_stage = 4;

// An inlined concat computes every piece at every element, and keeps one.
constexpr std::size_t most_inlined_pieces = 6;
constexpr double most_discarded_cost = 64;

// What a stage costs: for each of its elements, for each read of one, and to compile.
constexpr double cost_of_a_store = 4;
constexpr double cost_of_a_read = 1;
constexpr double cost_of_a_stage = 20'000;

/// What writing an element to memory and reading it back costs.
constexpr double cost_of_a_temporary = 40;
/// A value this many times the size of every operand and result is not stored just to keep the code small.
constexpr double largest_forced_stage = 16;

constexpr double largest_stored_mask = 1 << 19;

/// A matrix product computes a factor once for about this many rows or columns of the other.
constexpr double reuse_in_a_product = 256;

}  // namespace

bool StageFinder::can_be_read_back(const graph::Result& result) {
  return result.aliases.empty() && result.memory.part == graph::Part::Whole;
}

bool StageFinder::may_throw(const Node& node) const {
  if (!node.is(graph::LoopRole::Outlined)) return calls::may_throw(node);
  return std::ranges::any_of(overrides_.steps[node.as<kind::Loop>().number].graph.nodes, calls::may_throw);
}

double StageFinder::size_of_node(NodeId id) const { return sized_.size_of(graph_[id].shape); }

void StageFinder::find_largest_arrays() {
  for (NodeId id = 0; id < graph_.size(); ++id) {
    const Node& node = graph_[id];
    if (node.is(Reducer::Dot)) largest_product_ = std::max(largest_product_, size_of_node(id));
    double size = 1;
    for (std::size_t axis = 0; axis < node.strides().size(); ++axis) {
      const graph::Stride& stride = node.strides()[axis];
      if (stride.is_dense || stride.dim != graph::Dim{0}) size *= sized_.index_of(node.shape[axis]).estimate();
    }
    largest_array_ = std::max({largest_array_, largest_product_, size});
  }
  for (const graph::Result& result : graph_.results)
    largest_array_ = std::max(largest_array_, size_of_node(result.node));
}

// A bad index, or an exception from a Call, must leave every target as it was.
bool StageFinder::follows_every_check(NodeId id) const {
  for (NodeId other = 0; other < graph_.size(); ++other) {
    if (may_throw(graph_[other]) && order_of(other) > order_of(id)) return false;
  }
  return true;
}

// A node that needs loops of its own anyway writes a target directly, unless something else has to read it.
bool StageFinder::can_fill_target(int result) const {
  const graph::Result& target = graph_.results[result];
  const Node& node = graph_[target.node];
  if (node.kind() == NodeKind::Loop) return !overrides_.buffered.contains(result) && can_loop_fill_target(target);
  if (overrides_.stored.contains(target.node))
    return !may_throw(node) && can_be_read_back(target) && uses_[target.node].result == absent &&
           follows_every_check(target.node);
  if (facts_[target.node].readers > 1 || overrides_.buffered.contains(result)) return false;
  if (may_throw(node)) return false;
  if (is_routine(target.node)) return target.aliases.empty() && sized_.is_row_major(target.memory, node.shape);
  if (node.kind() == NodeKind::Reduce) return node.is(Reducer::Dot) && target.aliases.empty();
  if (overrides_.inlined_scatters.contains(target.node)) return false;
  // A step writes its borders with the rest, so that it can run in windows. Stacked fields keep their own loops.
  if (overrides_.is_a_step && node.kind() == NodeKind::Concat && is_cheap_to_inline(target.node) &&
      sized_.index_of(node.shape[node.axis()]).estimate() > 2.0 * most_inlined_pieces)
    return false;
  return node.kind() == NodeKind::Scatter || node.kind() == NodeKind::Concat || node.kind() == NodeKind::Scan;
}

StageFinder::Order StageFinder::order_of(NodeId id) const {
  if (uses_[id].result != absent && !overrides_.stored.contains(id) && !uses_[id].is_early)
    return {INT32_MAX, false, overrides_.is_a_step && graph_[id].kind() == NodeKind::Scatter ? id : 0};
  return {facts_[id].level, graph_[id].kind() != NodeKind::Reduce, id};
}

int StageFinder::stage_for_result(NodeId id) {
  for (int stage = static_cast<int>(drafts_.size()); stage-- > 0;) {
    Draft& draft = drafts_[stage];
    if (graph_[draft.first_node].shape != graph_[id].shape || draft.members == most_results_in_a_stage) continue;
    ++draft.members;
    draft.stage.sources |= facts_[id].sources;
    return stage;
  }
  // A total comes last, so that the stages which feed it can share the pass of a larger result.
  const bool comes_last =
      graph_[id].shape.empty() &&
      std::ranges::all_of(graph_.results, [](const graph::Result& result) { return result.aliases.empty(); });
  return new_stage(id, {INT32_MAX, false, comes_last ? 1 : 0});
}

bool StageFinder::share_a_loop(const Node& a, const Node& b) const {
  const Node& a_input = graph_[a.inputs[0]];
  const Node& b_input = graph_[b.inputs[0]];
  return !a.is(Reducer::Dot) && !b.is(Reducer::Dot) && a.axis() == b.axis() &&
         a.as<kind::Reduce>().part == b.as<kind::Reduce>().part && a_input.shape == b_input.shape &&
         block_length_for(a.as<kind::Reduce>().reducer, a_input.dtype) ==
             block_length_for(b.as<kind::Reduce>().reducer, b_input.dtype);
}

int StageFinder::stage_for_reduction(NodeId id) {
  const Node& node = graph_[id];
  const auto& reduce = node.as<kind::Reduce>();
  const std::uint64_t sources = facts_[node.inputs[0]].sources;
  std::vector<int>& peers = reductions_by_level_[facts_[id].level];
  for (const int stage : peers) {
    Draft& draft = drafts_[stage];
    const bool reads_the_same = (draft.stage.sources & sources) != 0 || reduce.part == ReducePart::Totals;
    if (!reads_the_same || draft.members == most_reductions_in_a_stage || !share_a_loop(graph_[draft.first_node], node))
      continue;
    ++draft.members;
    draft.stage.sources |= sources;
    return stage;
  }
  const int stage = peers.emplace_back(new_stage(id, order_of(id)));
  const Index length = sized_.index_of(graph_[node.inputs[0]].shape[node.axis()]);
  Reduced reduced{make_loop(staging_.new_variable(), length), length, length.upper_bound(), 0, reduce.part};
  if (reduce.part == ReducePart::Blocks) {
    const Variable block = drafts_[stage].stage.axes[node.axis()].variable;
    const std::int64_t block_length = block_length_for(reduce.reducer, graph_[node.inputs[0]].dtype);
    reduced = {piece_of(reduced.loop, block, block_length), min(length, block_length), block_length,
               Index::variable(block) * block_length, reduce.part};
  }
  reduced.whole = length;
  reduced.method = reduce.method;
  reduced.is_large = reduce.is_large;
  if (reduce.method == graph::DotMethod::Attention)
    reduced.inner = make_loop(staging_.new_variable(), sized_.index_of(graph_[node.inputs[2]].shape.back()));
  drafts_[stage].stage.reduced = reduced;
  drafts_[stage].stage.sources = sources;
  if (overrides_.is_for_cpu && can_stop_early(id)) {
    drafts_[stage].stage.settling_value = reduce.reducer == Reducer::Max;
    drafts_[stage].stage.is_stored_whole = true;
  }
  return stage;
}

// Whether it is the first of the reductions that take a large `any` or `all` down to one value, and nothing else reads
// them.
bool StageFinder::can_stop_early(NodeId id) const {
  constexpr double least_size = 1 << 18;
  const Node& first = graph_[id];
  const Reducer reducer = first.as<kind::Reduce>().reducer;
  if (first.dtype != DType::Bool || (reducer != Reducer::Max && reducer != Reducer::Min) || first.shape.empty() ||
      graph_[first.inputs[0]].is(reducer) || size_of_node(first.inputs[0]) < least_size)
    return false;
  while (!graph_[id].shape.empty()) {
    if (facts_[id].readers != 1 || uses_[id].sites.size() != 1) return false;
    const auto reads_it = [id](const Node& node) { return std::ranges::count(node.inputs, id) > 0; };
    const auto reader = std::find_if(graph_.nodes.begin() + id, graph_.nodes.end(), reads_it);
    if (reader == graph_.nodes.end() || !reader->is(reducer)) return false;
    id = static_cast<NodeId>(reader - graph_.nodes.begin());
  }
  return true;
}

double StageFinder::reuse_at(const Site& site) const {
  double reuse = 1;
  for (const Loop& axis : drafts_[site.stage].stage.axes) {
    const auto moves = [&](const Index& index) { return index.depends_on(axis.variable); };
    reuse *= std::ranges::any_of(site.position, moves) ? 1 : axis.extent.estimate();
  }
  return reuse;
}

// How often an inlined node would be computed at a site. It is hoisted out of an inner loop that it does not use.
double StageFinder::evaluations_at(const Site& site) const {
  const Draft& draft = drafts_[site.stage];
  const Stage& stage = draft.stage;
  if (site.position.empty() || (!stage.reduced && stage.axes.empty())) return 1;
  if (stage.recurrence) {
    const auto moves = [&](const Index& index) { return index.depends_on(stage.reduced->loop.variable); };
    const bool is_in_each_step = stage.reduced && std::ranges::any_of(site.position, moves);
    return iterations_of(stage.axes).estimate() * (is_in_each_step ? draft.steps.estimate() : 1);
  }
  const auto is_used = [&](const Loop& loop) {
    return std::ranges::any_of(site.position, [&](const Index& index) { return index.depends_on(loop.variable); });
  };
  // A reduction is counted by its input. Its blocks times their length would be too many, as the last block may be
  // short.
  const double count =
      stage.reduced ? size_of_node(graph_[draft.first_node].inputs[0]) : iterations_of(stage.axes).estimate();
  if (stage.reduced && graph_[draft.first_node].is(Reducer::Dot)) {
    const bool is_mask = !is_used(stage.reduced->loop) && graph_[draft.first_node].inputs.size() == 3;
    return (is_mask ? iterations_of(stage.axes).estimate() : count) / std::min(reuse_at(site), reuse_in_a_product);
  }
  if (is_used(stage.reduced ? stage.reduced->loop : stage.axes.back())) return count;
  return count / (stage.reduced ? stage.reduced->longest : stage.axes.back().extent).estimate();
}

// Whether inlining would make some stage's code too large.
bool StageFinder::must_be_stage(NodeId id) const {
  const std::vector<Site>& sites = uses_[id].sites;
  const auto is_too_deep = [](const Site& site) {
    return std::ranges::any_of(site.position, [](const Index& index) { return index.depth() > deepest_index; });
  };
  // Each slice of a slice adds a term, so a chain of them would take quadratic time.
  const auto is_too_long = [](const Site& site) {
    return std::ranges::any_of(site.position,
                               [](const Index& index) { return index.terms().size() > most_index_terms; });
  };
  const auto is_too_heavy = [this](const Site& site) {
    return drafts_[site.stage].weight > heaviest_stage && !drafts_[site.stage].has_joint_pieces;
  };
  const auto is_storable = [&] { return size_of_node(id) <= largest_forced_stage * largest_array_; };
  if (graph_[id].inputs.empty()) return false;
  if (std::ranges::any_of(sites, is_too_deep) || (std::ranges::any_of(sites, is_too_long) && is_storable()))
    return true;
  if (graph_[id].kind() == NodeKind::View || graph_[id].kind() == NodeKind::Reshape) return false;
  const double copied_cost = static_cast<double>(sites.size() - 1) * facts_[id].inlined_cost;
  return std::ranges::any_of(sites, is_too_heavy) || (copied_cost > most_copied_cost && is_storable());
}

bool StageFinder::is_inlined_concat(NodeId id) const {
  if (facts_[id].is_in_a_step) return true;
  if (overrides_.joint_pieces.contains(id)) return false;
  return !uses_[id].is_stored_whole && uses_[id].result == absent && is_cheap_to_inline(id) && !must_be_stage(id);
}

bool StageFinder::is_cheap_to_inline(NodeId concat) const {
  const std::vector<NodeId>& pieces = graph_[concat].inputs;
  if (pieces.size() > most_inlined_pieces) return false;
  // Inlined, every piece is computed at every element. Most elements keep the longest piece, so the others are the
  // waste.
  const NodeId longest = std::ranges::max(
      pieces, {}, [&](NodeId piece) { return sized_.index_of(graph_[piece].shape[graph_[concat].axis()]).estimate(); });
  double discarded = -facts_[longest].inlined_cost;
  for (const NodeId piece : pieces) discarded += facts_[piece].inlined_cost;
  return discarded <= most_discarded_cost;
}

// Whether the node adds next to nothing to an input that has other readers. That input then makes the better stage,
// since storing it serves them too.
bool StageFinder::adds_little_to_a_shared_value(NodeId id) const {
  return std::ranges::any_of(graph_[id].inputs, [&](NodeId input) {
    return graph_[input].kind() == NodeKind::Elementwise &&
           facts_[input].readers > std::ranges::count(graph_[id].inputs, input) &&
           facts_[id].inlined_cost <= facts_[input].inlined_cost + cost_of_a_read;
  });
}

// Whether a gather leaves no run that a vector could load: only a few channels lie after its axis.
bool StageFinder::is_picked_singly(NodeId id, const Site& site) const {
  constexpr double most_channels = 4;
  double channels = 1;
  for (std::size_t axis = site.position.size(); axis-- > 0 && channels <= most_channels;) {
    if (site.position[axis].is_gathered()) return true;
    channels *= sized_.index_of(graph_[id].shape[axis]).estimate();
  }
  return false;
}

// Whether a reshape interleaves the node's short last axis, at a phase that is only known when the plan runs. Stored in
// row-major order, it can then be read in vectors.
bool StageFinder::is_interleaved_at_any_phase(NodeId id) const {
  const graph::Dims& shape = graph_[id].shape;
  if (shape.size() < 2 || shape.back().is_symbol || shape.back().value > widest_shuffled_stride ||
      facts_[id].inlined_cost <= cost_of_a_read || size_of_node(id) < cost_of_a_stage ||
      size_of_node(id) > 2 * largest_array_)
    return false;
  return std::ranges::any_of(uses_[id].sites, [&](const Site& site) {
    const Stage& stage = drafts_[site.stage].stage;
    if (stage.axes.empty() || stage.recurrence) return false;
    const Variable inner = stage.axes.back().variable;
    const Index& index = site.position.back();
    return !index.stride(inner) && !index.is_gathered() && quickest_quotient(index, inner) != nullptr &&
           period_for_spans(site.position[shape.size() - 2], inner, 16) == 0;
  });
}

// A product multiplies several narrow integers at a time, if it sees that they are narrow. And a field of one load
// costs less to take again than a pass of its own, which nothing would overlap with the wait for memory.
bool StageFinder::unpacks_for_a_reduction(NodeId id) const {
  const Node& node = graph_[id];
  const bool widens = node.is(Op::Cast) && size_of(graph_[node.inputs[0]].dtype) < size_of(node.dtype);
  const bool is_field = facts_[id].loads == 1 && (widens || node.is(Op::RightShift) || node.is(Op::BitwiseAnd));
  return is_integer(node.dtype) && std::ranges::all_of(uses_[id].sites, [&](const Site& site) {
           const Draft& draft = drafts_[site.stage];
           if (!draft.stage.reduced || draft.stage.recurrence) return false;
           if (graph_[draft.first_node].is(Reducer::Dot)) return widens || is_field;
           return is_field && evaluations_at(site) <= 4 * size_of_node(id) && !overrides_.stored.contains(id);
         });
}

int StageFinder::stage_if_cheaper(NodeId id) {
  const std::vector<Site>& sites = uses_[id].sites;
  const double size = size_of_node(id);
  double evaluations = 0;
  double most = 0;
  for (const Site& site : sites) {
    evaluations += evaluations_at(site);
    most = std::max(most, evaluations_at(site));
  }
  // A value that is broadcast is small beside its readers, so it is worth even a temporary.
  // So is one whose windows a product reads, which can then read them in place.
  const auto is_in_windows = [&](const Site& site) {
    const Draft& draft = drafts_[site.stage];
    if (!draft.stage.reduced || !graph_[draft.first_node].is(Reducer::Dot)) return false;
    return size_of_node(graph_[draft.first_node].inputs[0]) / reuse_at(site) >= 1.5 * size;
  };
  const bool is_broadcast = most >= 16 * size || (overrides_.is_for_cpu && std::ranges::any_of(sites, is_in_windows));
  const bool is_recomputed = overrides_.recomputed.contains(id) || std::ranges::any_of(sites, &Site::is_recomputed);
  const double saved = (evaluations - size) * facts_[id].inlined_cost;
  const bool saves_picks = overrides_.is_for_cpu &&
                           std::ranges::all_of(sites, [&](const Site& site) { return is_picked_singly(id, site); }) &&
                           4 * evaluations * (facts_[id].loads - 1) > size + cost_of_a_stage &&
                           graph_[id].kind() == NodeKind::Elementwise;
  // Stored, a mask that heads share would be quadratic in size, or make each tile hold every head.
  const bool is_large_mask = overrides_.is_for_cpu && graph_[id].dtype == DType::Bool && size > largest_stored_mask &&
                             size <= largest_product_ && facts_[id].inlined_cost <= cost_of_a_temporary / 2;
  const bool is_cheaper =
      !is_large_mask &&
      (saves_picks || saved > size * cost_of_a_store + evaluations * cost_of_a_read + cost_of_a_stage) &&
      (is_broadcast || !(is_recomputed || adds_little_to_a_shared_value(id)));
  // The borders of a box cannot be peeled off the loop of a reduction.
  const auto is_reduced = [this](const Site& site) { return drafts_[site.stage].stage.reduced.has_value(); };
  const bool is_stored = overrides_.stored.contains(id) ||
                         (graph_[id].kind() == NodeKind::Scatter && std::ranges::any_of(sites, is_reduced));
  // A stage of its own also lets a gather or a border, and what reads it, have their vectors along different axes.
  const auto has_edge = [](const graph::AxisRead& read) { return read.edge != graph::Edge::None; };
  const bool is_irregular = graph_[id].kind() == NodeKind::Gather || std::ranges::any_of(graph_[id].reads(), has_edge);
  // Under a gather along its last axis, each of its loads takes one element at a time.
  const auto is_gathered = [](const Site& site) {
    return !site.position.empty() && site.position.back().is_gathered();
  };
  const double if_staged = saved +
                           (is_irregular ? std::max(size, evaluations) * std::max<double>(facts_[id].own_cost, 1) : 0) +
                           (std::ranges::any_of(sites, is_gathered) ? 8 * evaluations * facts_[id].inlined_cost : 0);
  const double if_inlined = size * cost_of_a_temporary - saved;
  const bool is_inlined = !is_cheaper && !is_stored;
  if (chooser_.choose_whether(fmt::format("%{}.inline", id), is_inlined, is_inlined ? if_staged : if_inlined / 4))
    return absent;
  const int stage = new_stage(id, order_of(id));
  if (is_broadcast || is_stored || !is_cheaper) return stage;
  // Without matrix products, whose results are stored anyway, nothing of the operands' size is.
  const bool is_costly = size <= largest_product_ && saved >= size * cost_of_a_temporary;
  drafts_[stage].stage.optional_node = id;
  drafts_[stage].stage.is_worth_storing =
      is_costly || std::ranges::any_of(graph_.results,
                                       [id](const graph::Result& of) { return of.node == id && can_be_read_back(of); });
  return stage;
}

int StageFinder::choose_stage(NodeId id) {
  const Node& node = graph_[id];
  if (facts_[id].is_score || facts_[id].is_in_a_step) return absent;
  if (node.kind() == NodeKind::Reduce) return stage_for_reduction(id);
  if (node.kind() == NodeKind::Scan) {
    const int stage = new_stage(id, order_of(id));
    drafts_[stage].stage.is_scan = true;
    drafts_[stage].stage.axes[node.axis()].is_ordered = true;
    drafts_[stage].stage.sources = facts_[node.inputs[0]].sources;
    return stage;
  }
  if (uses_[id].is_stored_whole || uses_[id].result != absent || must_be_stage(id)) return new_stage(id, order_of(id));
  if (overrides_.is_for_cpu && is_interleaved_at_any_phase(id) &&
      chooser_.choose_whether(fmt::format("%{}.interleave", id), true)) {
    uses_[id].is_row_major = true;
    return new_stage(id, order_of(id));
  }
  if (overrides_.is_for_cpu && unpacks_for_a_reduction(id)) return absent;
  const bool computes = node.kind() == NodeKind::Elementwise || (facts_[id].own_cost > 0 && !node.inputs.empty());
  return computes ? stage_if_cheaper(id) : absent;
}

}  // namespace weft::codegen

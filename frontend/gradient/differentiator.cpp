#include "frontend/gradient/differentiator.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/storage/replacement.hpp"
#include "frontend/gradient/derivative.hpp"
#include "frontend/gradient/stored_window.hpp"
#include "frontend/gradient/window_rule.hpp"
#include "frontend/loops/parts.hpp"

namespace weft::autodiff {
namespace {

using runtime::NodeKind;
using runtime::Reducer;

bool is_extreme(const Term& term) {
  if (term.record().kind != NodeKind::Reduce) return false;
  const auto reducer = runtime::attributes_of<kind::Reduce>(*term.node).reducer;
  return reducer == Reducer::Min || reducer == Reducer::Max;
}

/// Whether a view reads every element of its input.
bool is_onto(const Node& view) {
  const runtime::IndexMap map = runtime::map_of(view);
  const Shape& input = runtime::record_of(view).inputs()[0]->layout->shape;
  std::uint64_t walked = 0;  // A diagonal walks two axes with one.
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const runtime::AxisMap& read = map.axes[axis];
    if (input[axis] == 1) continue;
    if (read.axis == runtime::AxisMap::absent || std::abs(read.step) != 1 || map.shape[read.axis] < input[axis] ||
        (walked >> read.axis & 1) != 0)
      return false;
    walked |= std::uint64_t{1} << read.axis;
  }
  return true;
}

bool is_mask_of(const BackwardStep& step, std::size_t input) {
  return step.term.op == Op::Multiply && step.input(1 - input)->dtype == DType::Bool;
}

/// Whether some elements of an input may be unreached, though all of the term's are reached.
bool picks(const BackwardStep& step, std::size_t input) {
  if (const std::optional<Op> op = step.term.op) {
    return op == Op::Where || op == Op::Maximum || op == Op::Minimum || op == Op::DetachZero ||
           (op == Op::Chain && input == 1) || is_mask_of(step, input);
  }
  const NodeKind kind = step.term.record().kind;
  return kind == NodeKind::Gather || kind == NodeKind::Scatter || kind == NodeKind::Call || is_extreme(step.term) ||
         (kind == NodeKind::View && !is_onto(*step.term.node));
}

/// For a second derivative, where the slope is a cotangent too: the product is unreached where either is.
NodeRef chain_of_cotangents(const NodeRef& outer, const NodeRef& inner) {
  const NodeRef zero = constant(outer->dtype, 0);
  return compose(Op::Where, {compose(Op::Equal, {outer, zero}), chain(compose(Op::Add, {outer, zero}), inner),
                             chain(inner, outer)});
}

NodeRef times_slope(const BackwardStep& step, Op op, std::size_t input, const NodeRef& slope) {
  if (op == Op::Chain && input == 1) return chain_of_cotangents(step.cotangent, slope);
  if (op != Op::Maximum && op != Op::Minimum) return step.scale(step.cotangent, slope);
  return chain(times(step.cotangent, slope), compose(Op::NotEqual, {slope, constant(slope->dtype, 0)}));
}

void pass_to(const BackwardStep& step, std::size_t input, Cotangent& total) {
  if (step.term.op) return total.add(elementwise_cotangent(step, input, shape_of(step.input(input))));
  switch (step.term.record().kind) {
    case NodeKind::View: return pass_through_view(step, total);
    case NodeKind::Reshape: return total.add(detail::reshape_node(step.cotangent, shape_of(step.input(0))));
    case NodeKind::Gather: return pass_through_gather(step, total);
    case NodeKind::Scatter: return total.add(scatter_cotangent(step, input));
    case NodeKind::Scan: return total.add(scan_cotangent(step));
    case NodeKind::Call: return pass_through_call(step, input, total);
    case NodeKind::Reduce:
      return total.add(step.term.factor_axes.empty() ? reduction_cotangent(step) : dot_cotangent(step, input));
    case NodeKind::Elementwise:
    case NodeKind::Loop:
    case NodeKind::Concat: runtime::fail("a node that has a rule of its own came to the general one");
    case NodeKind::Load:
    case NodeKind::Scalar:
    case NodeKind::Constant:
    case NodeKind::Iota: runtime::fail("a node with no inputs passes on a gradient");
  }
}

/// Marking a dense cotangent of windows would hide that it is a product, so the mark comes afterwards.
bool pass_marked_product(const BackwardStep& step, Cotangent& total) {
  if (step.term.record().kind != NodeKind::View) return false;
  const Placement placement = placement_of(runtime::map_of(*step.term.node), shape_of(step.input(0)).size());
  const auto is_covered = [&](const AxisPlacement& read) { return has_no_gaps(read, shape_of(step.term.node)); };
  const std::optional<Piece> piece =
      std::ranges::all_of(placement, is_covered) ? place_product(step.cotangent, placement) : std::nullopt;
  if (piece) total.add(Piece{marked(piece->values), piece->origin});
  return piece.has_value();
}

/// The one axis of which a view is a plain slice, if it is.
std::optional<std::size_t> sliced_axis(const Node& view) {
  const runtime::IndexMap map = runtime::map_of(view);
  const Shape& input = runtime::record_of(view).inputs()[0]->layout->shape;
  std::optional<std::size_t> sliced;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const runtime::AxisMap& read = map.axes[axis];
    if (map.shape.size() != input.size() || std::cmp_not_equal(read.axis, axis) || read.step != 1 ||
        read.edge != runtime::Edge::None || read.window != runtime::AxisMap::absent)
      return std::nullopt;
    if (map.shape[axis] != input[axis] && std::exchange(sliced, axis)) return std::nullopt;
  }
  return sliced;
}

}  // namespace

NodeRef elementwise_cotangent(const BackwardStep& step, std::size_t input, const Shape& shape) {
  const Op op = *step.term.op;
  const DType dtype = cotangent_dtype(step.input(input)->dtype);
  if (is_complex(step.cotangent->dtype) || is_complex(dtype)) {
    const NodeRef whole =
        is_mask_of(step, input) ? chain(step.cotangent, step.input(1 - input)) : complex_cotangent(step, input);
    return sum_to(convert(whole, dtype), shape);
  }
  const NodeRef slope =
      is_mask_of(step, input) ? step.input(1 - input) : derivative(op, input, step.inputs_from(0), step.value);
  const bool is_fixed = runtime::record_of(*slope).kind == NodeKind::Constant && op != Op::Chain;
  return convert(
      is_fixed ? step.scale(sum_to(step.cotangent, shape), slope) : sum_to(times_slope(step, op, input, slope), shape),
      dtype);
}

NodeRef Differentiator::State::take(const Node& node, bool keeps_marks, bool& was_dense) {
  const Shape& shape = node.layout->shape;
  std::ranges::sort(dense_strips);
  std::int64_t covered = 0;
  for (const Strip& strip : dense_strips) {
    if (strip.axis == dense_strips[0].axis && strip.begin <= covered) covered = std::max(covered, strip.end);
  }
  was_dense = std::exchange(is_dense, false) || (!dense_strips.empty() && covered == shape[dense_strips[0].axis]);
  dense_strips.clear();
  return std::exchange(cotangent, {}).total(cotangent_dtype(node.dtype), shape, keeps_marks && !was_dense);
}

Differentiator::Differentiator(std::string_view caller, const Seed& seed, std::span<const NodeRef> inputs,
                               std::vector<bool> goes_on)
    : caller_(caller),
      seed_(seed),
      inputs_(inputs),
      goes_on_(std::move(goes_on)),
      terms_(inputs),
      root_(terms_.add(seed.result)),
      totals_(inputs.size()) {
  goes_on_.resize(inputs.size());
  std::vector<TermId> input_terms;
  for (const NodeRef& input : inputs) input_terms.push_back(terms_.add(input));
  states_.resize(static_cast<std::size_t>(terms_.size()));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!runtime::is_stored(*inputs[i])) states_[input_terms[i]].inputs.push_back(i);
  }
  for (TermId id = 0; id <= root_; ++id) {
    const Node& node = *terms_[id].node;
    runtime::require_current(node);
    if (runtime::has_role(node, graph::LoopRole::Body)) bodies_[terms_[id].inputs[0]] = id;
    for (std::size_t i = 0; i < inputs.size() && runtime::is_stored(node) && node.layout->size > 0; ++i) {
      if (runtime::is_stored(*inputs[i]) && reads_from(node, *inputs[i])) states_[id].inputs.push_back(i);
    }
  }
  find_dependence();
}

std::vector<NodeRef> Differentiator::run() && {
  if (states_[root_].is_active) {
    states_[root_].cotangent.add(seed_.cotangent);
    states_[root_].is_dense = seed_.is_dense;
  }
  for (TermId id = root_; id >= 0; --id) step_back(id);
  std::vector<NodeRef> results(inputs_.size());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (!totals_[i].is_zero())
      results[i] = totals_[i].total(cotangent_dtype(inputs_[i]->dtype), shape_of(inputs_[i]), goes_on_[i]);
  }
  return results;
}

// A state of a loop depends on what its next value does, which comes later.
void Differentiator::find_dependence() {
  for (bool has_new_state = true; std::exchange(has_new_state, false);) {
    for (TermId id = 0; id <= root_; ++id) find_dependence(id);
    for (const auto& [steps, body] : bodies_) {
      const std::vector<TermId>& parts = terms_[body].inputs;
      for (int k = 0; k < loops::BodyView(*terms_[body].node).state_count(); ++k) {
        if (states_[parts[kind::Loop::next_input(k)]].is_active)
          has_new_state |= !std::exchange(states_[parts[kind::Loop::state_input(k)]].is_active, true);
      }
    }
  }
}

void Differentiator::find_dependence(TermId id) {
  const Term& term = terms_[id];
  State& state = states_[id];
  if (term.node->layout->size == 0) return;
  state.is_active |= !state.inputs.empty();
  // To a gradient that is taken within a step, the arguments of that step are operands like any other.
  const bool is_operand = term.record().kind == NodeKind::Loop && !loops::is_result(*term.node) &&
                          (term.inputs.empty() || !bodies_.contains(term.inputs[0]) || bodies_[term.inputs[0]] == id);
  for (std::size_t input = 0; input < term.inputs.size() && !is_operand; ++input) state.is_active |= wants(term, input);
}

void Differentiator::step_back(TermId id) {
  if (!states_[id].cotangent.is_zero()) visit(id);
  if (const auto seeds = loop_seeds_.extract(id)) pass_through_loop(id, seeds.mapped());
}

void Differentiator::visit(TermId id) {
  const Term& term = terms_[id];
  const bool is_saved = id == root_ && seed_.value.get() != nullptr;
  State& state = states_[id];
  const bool goes_on = std::ranges::any_of(state.inputs, [this](std::size_t i) { return bool(goes_on_[i]); });
  BackwardStep step{terms_, term, is_saved ? seed_.value : term.node, {}, false};
  step.cotangent = state.take(*term.node, goes_on || !runtime::is_stored(*term.node), step.is_dense);
  for (const std::size_t i : state.inputs) add_to_input(step, i);

  if (term.record().kind == NodeKind::Concat) return pass_to_pieces(step);
  if (loops::is_result(*term.node) && wants(term, 1))
    loop_seeds_[term.inputs[0]].push_back({id, step.cotangent, step.is_dense});
  for (std::size_t input = 0; input < term.inputs.size() && term.record().kind != NodeKind::Loop; ++input) {
    if (!wants(term, input)) continue;
    const bool stops_being_dense = step.is_dense && picks(step, input);
    const BackwardStep taken =
        stops_being_dense ? BackwardStep{terms_, term, step.value, marked(step.cotangent), false} : step;
    if (is_extreme(term)) return pass_to_extremes(taken, id);
    if (exit_ != nullptr && exit_->takes(taken, input)) continue;
    State& reader = states_[term.inputs[input]];
    if (stops_being_dense && pass_marked_product(step, reader.cotangent)) continue;
    pass_to(taken, input, reader.cotangent);
    reader.is_dense |= taken.is_dense;
    if (!stops_being_dense || term.record().kind != NodeKind::View) continue;
    if (const std::optional<std::size_t> axis = sliced_axis(*term.node)) {
      const std::int64_t begin = runtime::map_of(*term.node).axes[*axis].start;
      reader.dense_strips.push_back({*axis, begin, begin + shape_of(term.node)[*axis]});
    }
  }
}

void Differentiator::add_to_input(const BackwardStep& step, std::size_t i) {
  NodeRef cotangent = step.cotangent;
  if (step.is_dense && goes_on_[i]) cotangent = marked(cotangent);
  if (!step.is_dense && !goes_on_[i]) cotangent = unmarked(cotangent);
  if (runtime::is_stored(*step.term.node)) {
    totals_[i].add(place_window(cotangent, *step.term.node, *inputs_[i]));
  } else {
    totals_[i].add(cotangent);
  }
}

void Differentiator::pass_to_pieces(const BackwardStep& step) {
  const auto axis = static_cast<std::size_t>(step.as<kind::Concat>().axis);
  std::int64_t start = 0;
  for (std::size_t piece = 0; piece < step.term.inputs.size(); ++piece) {
    const std::int64_t extent = shape_of(step.input(piece))[axis];
    if (wants(step.term, piece)) {
      State& state = states_[step.term.inputs[piece]];
      state.cotangent.add(detail::slice_axis(step.cotangent, axis, start, extent));
      state.is_dense |= step.is_dense;
    }
    start += extent;
  }
}

// Several axes are reduced one after another, and all their ties share evenly.
void Differentiator::pass_to_extremes(const BackwardStep& step, TermId id) {
  std::vector<TermId> reductions = {id};
  TermId read = step.term.inputs[0];
  while (is_extreme(terms_[read]) &&
         runtime::attributes_of<kind::Reduce>(*terms_[read].node).reducer == step.as<kind::Reduce>().reducer &&
         states_[read].inputs.empty()) {
    reductions.push_back(read);
    read = terms_[read].inputs[0];
  }
  states_[read].cotangent.add(extreme_cotangent(step, reductions));
}

}  // namespace weft::autodiff

#include "frontend/gradient/differentiate.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/storage/replacement.hpp"
#include "frontend/gradient/backward_step.hpp"
#include "frontend/gradient/derivative.hpp"
#include "frontend/gradient/stored_window.hpp"
#include "graph/kinds.hpp"

namespace weft::gradient {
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

NodeRef elementwise_cotangent(const BackwardStep& step, Op op, std::size_t input) {
  const NodeRef slope =
      is_mask_of(step, input) ? step.input(1 - input) : derivative(op, input, step.inputs_from(0), step.value);
  const Shape& shape = shape_of(step.input(input));
  const bool is_fixed = runtime::record_of(*slope).kind == NodeKind::Constant && op != Op::Chain;
  return convert(
      is_fixed ? step.scale(sum_to(step.cotangent, shape), slope) : sum_to(times_slope(step, op, input, slope), shape),
      cotangent_dtype(step.input(input)->dtype));
}

class Differentiator {
 public:
  Differentiator(std::string_view caller, const Seed& seed, std::span<const NodeRef> inputs, std::vector<bool> goes_on)
      : caller_(caller),
        seed_(seed),
        inputs_(inputs),
        goes_on_(std::move(goes_on)),
        terms_(inputs),
        root_(terms_.add(seed.result)),
        totals_(inputs.size()) {
    goes_on_.resize(inputs.size());
    for (const NodeRef& input : inputs) input_terms_.push_back(terms_.add(input));
    states_.resize(static_cast<std::size_t>(terms_.size()));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!runtime::is_stored(*inputs[i])) states_[input_terms_[i]].inputs.push_back(i);
    }
    for (TermId id = 0; id <= root_; ++id) find_dependence(id);
  }

  std::vector<NodeRef> run() && {
    if (states_[root_].is_active) {
      require_real(*seed_.result);
      states_[root_].cotangent.add(seed_.cotangent);
      states_[root_].is_dense = seed_.is_dense;
    }
    for (TermId id = root_; id >= 0; --id) {
      if (!states_[id].cotangent.is_zero()) visit(id);
    }
    std::vector<NodeRef> results(inputs_.size());
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!totals_[i].is_zero())
        results[i] = totals_[i].total(cotangent_dtype(inputs_[i]->dtype), shape_of(inputs_[i]), goes_on_[i]);
    }
    return results;
  }

 private:
  struct State {
    std::vector<std::size_t> inputs;  ///< Those that the term is, or is a window on.
    bool is_active = false;           ///< Whether it depends on any.
    bool is_dense = false;
    Cotangent cotangent;
  };

  [[nodiscard]] bool wants(const Term& term, std::size_t input) const {
    return states_[term.inputs[input]].is_active && term.passes_to(input);
  }

  void find_dependence(TermId id) {
    const Term& term = terms_[id];
    State& state = states_[id];
    runtime::require_current(*term.node);
    if (term.node->layout->size == 0) return;
    for (std::size_t i = 0; i < inputs_.size() && runtime::is_stored(*term.node); ++i) {
      if (runtime::is_stored(*inputs_[i]) && reads_from(*term.node, *inputs_[i])) state.inputs.push_back(i);
    }
    state.is_active = !state.inputs.empty();
    for (std::size_t input = 0; input < term.inputs.size(); ++input) state.is_active |= wants(term, input);
  }

  void visit(TermId id) {
    const Term& term = terms_[id];
    const bool is_saved = id == root_ && seed_.value.get() != nullptr;
    State& state = states_[id];
    const bool goes_on = std::ranges::any_of(state.inputs, [this](std::size_t i) { return bool(goes_on_[i]); });
    const bool keeps_marks = !state.is_dense && (goes_on || !runtime::is_stored(*term.node));
    const BackwardStep step{
        terms_, term, is_saved ? seed_.value : term.node,
        std::exchange(state.cotangent, {}).total(cotangent_dtype(term.node->dtype), shape_of(term.node), keeps_marks),
        state.is_dense};
    for (const std::size_t i : state.inputs) add_to_input(step, i);

    if (term.record().kind == NodeKind::Concat) return pass_to_pieces(step);
    for (std::size_t input = 0; input < term.inputs.size(); ++input) {
      if (!wants(term, input)) continue;
      require_real(*step.input(input));
      const bool stops_being_dense = step.is_dense && picks(step, input);
      const BackwardStep taken =
          stops_being_dense ? BackwardStep{terms_, term, step.value, marked(step.cotangent), false} : step;
      if (is_extreme(term)) return pass_to_extremes(taken, id);
      State& reader = states_[term.inputs[input]];
      pass_to(taken, input, reader.cotangent);
      reader.is_dense |= taken.is_dense;
    }
  }

  void add_to_input(const BackwardStep& step, std::size_t i) {
    NodeRef cotangent = step.cotangent;
    if (step.is_dense && goes_on_[i]) cotangent = marked(cotangent);
    if (!step.is_dense && !goes_on_[i]) cotangent = unmarked(cotangent);
    if (runtime::is_stored(*step.term.node)) {
      totals_[i].add(place_window(cotangent, *step.term.node, *inputs_[i]));
    } else {
      totals_[i].add(cotangent);
    }
  }

  void require_real(const Node& node) const {
    if (!is_complex(node.dtype)) return;
    throw TypeError(
        fmt::format("{}: the result depends on an input through {} values, and gradients are for real floats", caller_,
                    name_of(node.dtype)));
  }

  static void pass_to(const BackwardStep& step, std::size_t input, Cotangent& total) {
    if (step.term.op) return total.add(elementwise_cotangent(step, *step.term.op, input));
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
      case NodeKind::Concat: runtime::fail("a node that has a rule of its own came to the general one");
      case NodeKind::Load:
      case NodeKind::Scalar:
      case NodeKind::Constant:
      case NodeKind::Iota: runtime::fail("a node with no inputs passes on a gradient");
    }
  }

  void pass_to_pieces(const BackwardStep& step) {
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

  /// Several axes are reduced one after another, and all their ties share evenly.
  void pass_to_extremes(const BackwardStep& step, TermId id) {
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

  std::string_view caller_;
  const Seed& seed_;
  std::span<const NodeRef> inputs_;
  std::vector<bool> goes_on_;
  Terms terms_;
  TermId root_;
  std::vector<TermId> input_terms_;
  std::vector<State> states_;      ///< By term.
  std::vector<Cotangent> totals_;  ///< By input.
};

}  // namespace

std::vector<NodeRef> differentiate(std::string_view caller, const Seed& seed, std::span<const NodeRef> inputs,
                                   std::vector<bool> goes_on) {
  return Differentiator(caller, seed, inputs, std::move(goes_on)).run();
}

std::vector<NodeRef> differentiable_operands(const NodeRef& result) {
  Terms terms;
  const TermId root = terms.add(result);
  std::vector<bool> is_reached(static_cast<std::size_t>(terms.size()));
  is_reached[root] = true;
  std::vector<NodeRef> operands;
  for (TermId id = root; id >= 0; --id) {
    const Term& term = terms[id];
    if (!is_reached[id] || !detail::is_inexact(term.node->dtype)) continue;
    if (runtime::is_stored(*term.node) && !term.record().is_detached) operands.push_back(term.node);
    for (std::size_t input = 0; input < term.inputs.size(); ++input) {
      if (term.passes_to(input)) is_reached[term.inputs[input]] = true;
    }
  }
  return operands;
}

}  // namespace weft::gradient

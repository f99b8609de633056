#include "codegen/schedule/fold_rule.hpp"

#include <algorithm>

#include "codegen/rewrite/split_reductions.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen {

using graph::Reducer;

namespace {

FoldRule::Values add_compensated(Body& body, const FoldRule::Values& state, ValueId term) {
  const ValueId sum = body.apply(Op::Add, state[0], term);
  const ValueId taken = body.apply(Op::Subtract, sum, state[0]);
  const ValueId lost = body.apply(Op::Add, body.apply(Op::Subtract, state[0], body.apply(Op::Subtract, sum, taken)),
                                  body.apply(Op::Subtract, term, taken));
  return {sum, body.apply(Op::Add, state[1], lost)};
}

}  // namespace

std::uint64_t start_of_scan(Reducer reducer, DType dtype) {
  // Adding to -0 changes nothing, so the first total is the first element.
  return dtype == DType::Float64 && reducer == Reducer::Sum ? runtime::bits_of(-0.0)
                                                            : graph::identity_bits(reducer, dtype);
}

FoldRule::FoldRule(const Stage& stage, const Output& output, Steps steps)
    : reduced_(*stage.reduced), output_(output), dtype_(stage.body[output.value].dtype) {
  const Reducer reducer = output.reducer;
  const bool is_totals = reduced_.part == graph::ReducePart::Totals;
  states_ = {{dtype_, graph::identity_bits(reducer, dtype_)}};
  if (reduced_.part == graph::ReducePart::Running) {
    allows_lanes_along_ = false;
    states_[0].initial = start_of_scan(reducer, dtype_);
  } else if (graph::is_order_sensitive(reducer, dtype_)) {
    const std::int64_t longest = reduced_.longest.constant().value_or(INT64_MAX);
    allows_lanes_along_ = !is_totals && longest > graph::longest_sequence;
    if (allows_lanes_along_) logical_lanes_ = graph::logical_lanes(dtype_);
    if (is_totals && reducer == Reducer::Sum) {
      form_ = Form::Compensated;
      states_ = {{DType::Float64, 0}, {DType::Float64, 0}};
    }
  } else if (output.second != absent) {
    form_ = Form::Labelled;
    states_.push_back({DType::Int64, INT64_MAX});
  } else if (finds_position(reducer)) {
    // A position within one block. It is as wide as the value where it fits, so that one mask selects both.
    form_ = Form::Search;
    states_.push_back({detail::integer_dtype(std::max(size_of(dtype_), 2), true), 0});
    if (is_float(dtype_) && steps == Steps::Quick) states_.push_back({dtype_, 0});
  } else if (is_float(dtype_)) {
    form_ = Form::Extreme;
    states_.push_back({DType::Bool, 0});
  }
}

ValueId FoldRule::position(Body& body) const {
  return body.position(states_[1].dtype, Index::variable(reduced_.loop.variable));
}

ValueId FoldRule::beats(Body& body, ValueId b, ValueId a) const {
  const ValueId stays = body.apply(output_.reducer == Reducer::ArgMin ? Op::LessEqual : Op::GreaterEqual, a, b);
  const ValueId is_beaten = body.apply(Op::BitwiseInvert, stays);
  return is_float(dtype_) ? body.apply(Op::BitwiseAnd, is_beaten, body.apply(Op::Equal, a, a)) : is_beaten;
}

FoldRule::Values FoldRule::best_of(Body& body, const Values& a, const Values& b) const {
  const ValueId is_earlier_tie = body.apply(Op::BitwiseAnd, body.apply(Op::BitwiseInvert, beats(body, a[0], b[0])),
                                            body.apply(Op::Less, b[1], a[1]));
  const ValueId takes_b = body.apply(Op::BitwiseOr, beats(body, b[0], a[0]), is_earlier_tie);
  return {body.apply(Op::Where, takes_b, b[0], a[0]), body.apply(Op::Where, takes_b, b[1], a[1])};
}

FoldRule::Values FoldRule::step(Body& body, const Values& state) const {
  const ValueId x = output_.value;
  Values next = state;
  switch (form_) {
    case Form::Plain:
    case Form::Extreme: next[0] = body.apply(combining_op(output_.reducer), state[0], x); break;
    case Form::Compensated: return add_compensated(body, state, body.cast(x, DType::Float64));
    case Form::Search: {
      const ValueId is_better = beats(body, x, state[0]);
      next[0] = body.apply(Op::Where, is_better, x, state[0]);
      next[1] = body.apply(Op::Where, is_better, position(body), state[1]);
      break;
    }
    case Form::Labelled: return best_of(body, state, {x, output_.second});
  }
  return next;
}

FoldRule::Values FoldRule::quick_step(Body& body, const Values& state) const {
  if (!watches_for_nan()) return step(body, state);
  const ValueId x = output_.value;
  const bool wants_least = output_.reducer == Reducer::ArgMin;
  const ValueId is_better = body.apply(wants_least ? Op::Less : Op::Greater, x, state[0]);
  return {body.apply(wants_least ? Op::PickLess : Op::PickGreater, x, state[0]),
          body.apply(Op::Where, is_better, position(body), state[1]), body.apply(Op::Add, state[2], x)};
}

FoldRule::Values FoldRule::merge(Body& body, const Values& a, const Values& b) const {
  if (form_ == Form::Search || form_ == Form::Labelled) {
    Values merged = best_of(body, a, b);
    if (watches_for_nan()) merged.push_back(body.apply(Op::Add, a[2], b[2]));
    return merged;
  }
  if (form_ == Form::Compensated) return add_compensated(body, {a[0], body.apply(Op::Add, a[1], b[1])}, b[0]);
  Values merged = {body.apply(combining_op(output_.reducer), a[0], b[0])};
  if (form_ == Form::Extreme) {
    const DType bits = detail::integer_dtype(size_of(dtype_), true);
    const ValueId signs_differ =
        body.apply(Op::NotEqual, body.cast(a[0], bits, Op::Bitcast), body.cast(b[0], bits, Op::Bitcast));
    const ValueId is_ambiguous = body.apply(Op::BitwiseAnd, body.apply(Op::Equal, a[0], b[0]), signs_differ);
    merged.push_back(body.apply(Op::BitwiseOr, body.apply(Op::BitwiseOr, a[1], b[1]), is_ambiguous));
  }
  return merged;
}

ValueId FoldRule::needs_exact(Body& body, const Values& state, bool is_merged) const {
  if (form_ == Form::Extreme && is_merged) {
    return body.apply(Op::BitwiseAnd, state[1], body.apply(Op::Equal, state[0], body.constant(dtype_, 0)));
  }
  return watches_for_nan() ? body.apply(Op::IsNan, state[2]) : absent;
}

ValueId FoldRule::finish(Body& body, const Values& state) const {
  switch (form_) {
    case Form::Compensated: {
      const ValueId corrected = body.apply(Op::Add, state[0], state[1]);
      return body.cast(body.apply(Op::Where, body.apply(Op::IsFinite, state[1]), corrected, state[0]), dtype_);
    }
    case Form::Search: {
      const ValueId found = body.cast(state[1], DType::Int64);
      return reduced_.origin == 0 ? found : body.apply(Op::Add, found, body.position(DType::Int64, reduced_.origin));
    }
    case Form::Labelled: return state[1];
    default: return state[0];
  }
}

const Output* search_beside(const Stage& stage, const Output& output) {
  if (output.reducer != Reducer::Min && output.reducer != Reducer::Max) return nullptr;
  const Reducer search = output.reducer == Reducer::Min ? Reducer::ArgMin : Reducer::ArgMax;
  const auto found = std::ranges::find_if(stage.outputs, [&](const Output& other) {
    return other.reducer == search && other.value == output.value && other.second == absent;
  });
  return found != stage.outputs.end() ? &*found : nullptr;
}

}  // namespace weft::codegen

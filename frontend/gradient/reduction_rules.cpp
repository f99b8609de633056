// The gradients of reductions, matrix products, scans and Calls.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "frontend/expression/call.hpp"
#include "frontend/expression/creating/sequence.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/gradient/backward_step.hpp"

namespace weft::autodiff {
namespace {

using detail::add_up;
using detail::insert_axes;
using detail::Labelled;
using detail::Labels;
using detail::make_scan;
using runtime::Reducer;

/// `x` one place later along an axis, after `first`.
NodeRef delayed(const NodeRef& x, std::size_t axis, double first) {
  const NodeRef pieces[] = {detail::slab_beside(x, axis, 1, constant(x->dtype, first)),
                            detail::slice_axis(x, axis, 0, shape_of(x)[axis] - 1)};
  return detail::make_concat(pieces, axis);
}

NodeRef products_before(const NodeRef& x, std::size_t axis) {
  return delayed(make_scan(Reducer::Prod, x, axis), axis, 1);
}

/// `s[i] = terms[i] + factors[i + 1] * s[i + 1]` along an axis.
NodeRef recur_backwards(const NodeRef& factors, const NodeRef& terms, std::size_t axis) {
  const NodeRef rows[] = {detail::move_axes(delayed(flipped(factors, axis), axis, 0), axis, -1),
                          detail::move_axes(flipped(terms, axis), axis, -1)};
  const NodeRef sums = make_routine(calls::recurrence, rows, terms->dtype, shape_of(terms)[axis]);
  return flipped(detail::move_axes(sums, -1, axis), axis);
}

/// Where each element of a routine's rows came from.
NodeRef sorted_positions(graph::Callee routine, const NodeRef& x) {
  const std::size_t last = shape_of(x).size() - 1;
  const std::int64_t length = shape_of(x)[last];
  NodeRef order = detail::make_routine(routine == calls::sort_descending ? calls::argsort_descending : calls::argsort,
                                       {&x, 1}, DType::Int64, length);
  if (routine != calls::middle) return order;
  return detail::slice_axis(order, last, (length - 1) / 2, 2 - length % 2);
}

/// A factor whose infinities and NaNs are zero wherever they meet only zeros of the cotangent. A matrix product cannot
/// afford to test each pair, but this covers a row or a column that `where` or a slice left out. Finite values stay,
/// for the sake of the second derivative.
NodeRef without_unused_nans(const Labelled& factor, const Labelled& cotangent) {
  Axes own;
  Labels shared;
  for (std::int64_t axis = 0; const std::int64_t label : cotangent.labels) {
    if (factor.labels.contains(label)) {
      shared.push_back(label);
    } else {
      own.push_back(axis);
    }
    ++axis;
  }
  const NodeRef zero = constant(factor.node->dtype, 0);
  const NodeRef weight = add_up(compose(Op::Abs, {cotangent.node}), own);
  runtime::IndexMap map{shape_of(factor.node), {}};
  for (std::size_t axis = 0; axis < shared.size(); ++axis)
    map.axes[axis].axis = static_cast<std::int64_t>(factor.labels.position_of(shared[axis]));
  const NodeRef is_used = compose(Op::NotEqual, {runtime::remap(weight, map), zero});
  return chain(factor.node, compose(Op::LogicalOr, {is_used, compose(Op::IsFinite, {factor.node})}));
}

/// By the rule that another library gave its Call.
NodeRef ask_for_gradient(const BackwardStep& step, std::size_t input) {
  const auto call = step.as<kind::Call>();
  const CallDefinition& definition = call.callee.definition();
  if (definition.gradient == nullptr) {
    throw Error(fmt::format(
        "{} has no gradient; write it with weft's operations, or detach its operands to take it for a constant",
        definition.name));
  }
  CallGradient wanted{
      .inputs = {}, .results = {}, .input = input, .result = call.result, .cotangent = AnyLazy(step.cotangent)};
  const std::span inputs = step.term.record().inputs();
  for (const Node* node : inputs) wanted.inputs.emplace_back(NodeRef::share(node));
  wanted.results = detail::make_call(call, inputs);
  wanted.results[call.result] = AnyLazy(step.value);
  const NodeRef gradient = node_of(definition.gradient(wanted));
  if (shape_of(gradient) != shape_of(step.input(input))) {
    throw ShapeError(fmt::format("{}: its gradient has shape {}, and input {} has shape {}", definition.name,
                                 to_string(shape_of(gradient)), input, to_string(shape_of(step.input(input)))));
  }
  return convert(gradient, cotangent_dtype(step.input(input)->dtype));
}

}  // namespace

NodeRef reduction_cotangent(const BackwardStep& step) {
  const auto axis = static_cast<std::size_t>(step.as<kind::Reduce>().axis);
  const NodeRef& x = step.input(0);
  NodeRef spread = insert_axes(step.cotangent, axis);
  if (step.as<kind::Reduce>().reducer == Reducer::Sum) return stretched(std::move(spread), shape_of(x));
  // The product of the others. Dividing the whole by an element would fail at a zero.
  return step.scale(spread, chain(products_before(x, axis), flipped(products_before(flipped(x, axis), axis), axis)));
}

NodeRef extreme_cotangent(const BackwardStep& step, std::span<const TermId> reductions) {
  const auto axis_of = [&](TermId id) { return runtime::attributes_of<kind::Reduce>(*step.terms[id].node).axis; };
  const auto keep_axes = [&](NodeRef reduced) {
    for (const TermId id : reductions) reduced = insert_axes(reduced, axis_of(id));
    return reduced;
  };
  const Term& read = step.terms[step.terms[reductions.back()].inputs[0]];
  const NodeRef& x = read.node;
  const NodeRef is_chosen =
      compose(Op::LogicalOr, {compose(Op::Equal, {x, keep_axes(step.value)}), compose(Op::IsNan, {x})});
  if (read.op == Op::FirstOfEquals) {  // The reduced axes are the last.
    const Shape& shape = shape_of(x);
    const Shape window = std::span(shape.begin(), shape.end()).last(reductions.size());
    const std::int64_t count = runtime::row_major_layout(window)->size;
    const NodeRef places = convert(detail::reshape_node(detail::make_iota(count), window),
                                   count < INT32_MAX ? DType::Int32 : DType::Int64);
    NodeRef first = compose(Op::Where, {is_chosen, places, count});
    for (std::size_t i = reductions.size(); i-- > 0;)
      first = detail::reduce_axis(Reducer::Min, first, axis_of(reductions[i]));
    return chain(keep_axes(step.cotangent), compose(Op::Equal, {places, keep_axes(first)}));
  }
  NodeRef ties = convert(is_chosen, step.cotangent->dtype);
  for (std::size_t i = reductions.size(); i-- > 0;) ties = add_up(std::move(ties), axis_of(reductions[i]));
  return chain(keep_axes(compose(Op::Divide, {step.cotangent, ties})), is_chosen);
}

Labels labels_of_dot(const Node& dot) {
  Labels labels;
  for (std::int64_t axis = 0; axis <= std::ssize(dot.layout->shape); ++axis) {
    if (axis != runtime::attributes_of<kind::Reduce>(dot).axis) labels.push_back(axis);
  }
  return labels;
}

NodeRef dot_cotangent(const BackwardStep& step, std::size_t input) {
  return factor_cotangent({step.cotangent, labels_of_dot(*step.term.node)},
                          {step.input(1 - input), step.term.factor_axes[1 - input]}, step.term.factor_axes[input],
                          step.is_dense);
}

NodeRef factor_cotangent(const Labelled& cotangent, Labelled other, const Labels& result, bool is_dense) {
  if (is_dense) return contract(cotangent, other, result, Op::Multiply);
  if (is_matrix_product(cotangent.labels, other.labels, result)) other.node = without_unused_nans(other, cotangent);
  return contract(cotangent, other, result, Op::Chain);
}

NodeRef scan_cotangent(const BackwardStep& step) {
  const auto axis = static_cast<std::size_t>(step.as<kind::Scan>().axis);
  if (step.as<kind::Scan>().reducer == Reducer::Sum)
    return flipped(make_scan(Reducer::Sum, flipped(step.cotangent, axis), axis), axis);
  return step.scale(recur_backwards(step.widened(0), step.cotangent, axis),
                    delayed(convert(step.value, step.cotangent->dtype), axis, 1));
}

void pass_through_call(const BackwardStep& step, std::size_t input, Cotangent& total) {
  const graph::Callee routine = step.as<kind::Call>().callee;
  if (!routine.is_builtin()) return total.add(ask_for_gradient(step, input));
  const std::size_t last = shape_of(step.cotangent).size() - 1;
  if (routine == calls::recurrence) {
    const NodeRef sums = recur_backwards(step.input(0), step.cotangent, last);
    return total.add(input == 1 ? sums : chain(sums, delayed(step.value, last, 0)));
  }
  if (routine == calls::complex_products)
    throw TypeError("prod and cumulative_prod of complex numbers have no gradient; add up their logarithms instead");
  if (routine == calls::select) {
    const runtime::IndexMap map = detail::map_along(shape_of(step.cotangent), last);
    const NodeRef places = detail::make_gather(sorted_positions(routine, step.input(0)), map, {&step.input(1), 1});
    return total.add_at(map, {places}, step.cotangent);
  }
  runtime::check(routine == calls::sort || routine == calls::sort_descending || routine == calls::middle,
                 "a routine has no gradient");
  total.add_at(detail::map_along(shape_of(step.cotangent), last), {sorted_positions(routine, step.input(0))},
               step.cotangent);
}

}  // namespace weft::autodiff

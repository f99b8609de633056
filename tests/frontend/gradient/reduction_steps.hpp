#pragma once

// Reductions, scans and sorts, of plain and of masked operands.

#include <cstdint>

#include "tests/frontend/gradient/draft.hpp"

namespace weft::testing::gradient {

using MaskedValues = MaskedLazy<double>;

/// What a reduction needs of its operand to be smooth and finite.
enum class Needs : std::uint8_t {
  Nothing,
  Elements,
  Spread,  ///< The root of a sum of squares has a kink where they are all zero.
  NearOne,
};

template <class X>
struct Reduction {
  const char* name;
  Needs needs;
  X (*apply)(const X&, const Axes&, KeepDims);
};

#define REDUCTION(needs, ...) \
  {#__VA_ARGS__, Needs::needs, [](const X& x, const Axes& axes, [[maybe_unused]] KeepDims keep) { return __VA_ARGS__; }}

template <class X>
inline const Reduction<X> reductions[] = {
    REDUCTION(Nothing, sum(x, axes, keep)),
    REDUCTION(NearOne, prod(x, axes, keep)),
    REDUCTION(Elements, mean(x, axes, keep)),
    REDUCTION(Elements, var(x, axes, keep)),
    REDUCTION(Elements, var(x, axes, keep, Correction{0.5})),
    REDUCTION(Spread, stddev(x, axes, keep)),
    REDUCTION(Spread, norm(x, axes, keep)),
    REDUCTION(Elements, min(x, axes, keep)),
    REDUCTION(Elements, max(x, axes, keep)),
    REDUCTION(Elements, logsumexp(x, axes, keep)),
    REDUCTION(Elements, softmax(x, axes)),
};

#undef REDUCTION

inline Value operand_with(Draft& draft, Needs needs) {
  if (needs == Needs::Nothing) return draft.operand();
  if (needs == Needs::NearOne) return squeezed_into(draft.operand(), 0.7, 1.3);
  const Value x = draft.nonempty_operand();
  return needs == Needs::Spread ? Value(x + draft.constant(x.shape())) : x;
}

inline Axes reduced_axes(Draft& draft, int rank) {
  return draft.axes(rank, rank == 0 || draft.dice.percent(5) ? 0 : draft.dice.between(1, rank));
}

template <class X>
X reduced(Draft& draft, const Reduction<X>& reduction, const X& x) {
  const Axes axes = reduced_axes(draft, x.ndim());
  return reduction.apply(x, axes, KeepDims(draft.chance("keepdims")));
}

inline Value reduction_step(Draft& draft) {
  const auto& reduction = draft.choose(reductions<Value>);
  return reduced(draft, reduction, operand_with(draft, reduction.needs));
}

template <class X>
X scanned(Draft& draft, const X& x) {
  const std::int64_t axis = draft.axis(x.ndim());
  const IncludeInitial initial(draft.chance("include_initial", 30));
  if (draft.chance("cumulative_sum")) return cumulative_sum(x, axis, initial);
  draft.note("cumulative_prod");
  return cumulative_prod(X(1 + 0.3 * sin(x)), axis, initial);
}

/// Each zero has a slope, which dividing the product by it would lose.
inline Value product_with_zeros_step(Draft& draft) {
  const Value x = draft.operand(1);
  Value factors = draft.input_with_zeros(x.shape());
  if (draft.chance("scaled")) factors = factors * squeezed_into(x, 0.7, 1.3);
  const Value product = draft.chance("cumulative") ? cumulative_prod(factors, draft.axis(x.ndim()))
                                                   : prod(factors, reduced_axes(draft, x.ndim()));
  // Zeros that move apart would be ties in a later `max`.
  return product + draft.constant(product.shape());
}

inline Value sort_step(Draft& draft) {
  const Value x = draft.operand(1);
  const std::int64_t axis = draft.axis(x.ndim());
  const Descending direction(draft.chance("descending"));
  if (!draft.chance("by argsort", 30)) return sort(x, axis, direction);
  // Keys that are equal but for rounding would change places at every nudge.
  const Value keys = x + draft.constant(x.shape());
  return take_along_axis(draft.operand_of(x.shape()), argsort(keys, axis, direction), axis);
}

inline Value top_k_step(Draft& draft) {
  const Value x = draft.operand(1);
  const std::int64_t axis = draft.axis(x.ndim());
  const std::int64_t count = draft.integer("k", 0, x.shape(axis));
  return top_k(x, count, axis, draft.chance("smallest") ? smallest : largest).values;
}

inline Value median_step(Draft& draft) {
  const Value x = draft.nonempty_operand();
  const Axes axes = reduced_axes(draft, x.ndim());
  return median(x, axes, KeepDims(draft.chance("keepdims")));
}

/// Half of these hide NaN under the mask, which must not reach the gradient.
inline MaskedValues with_gaps(Draft& draft, const Value& x) {
  if (draft.chance("sqrt where above 0.21")) return sqrt(masked(x, x < 0.21));
  return masked(x, draft.mask(draft.shape_within(x.shape())));
}

inline Value without_gaps(Draft& draft, const MaskedValues& x) { return filled(x, draft.operand_within(x.shape())); }

inline Value masked_reduction_step(Draft& draft) {
  const auto& reduction = draft.choose(reductions<MaskedValues>);
  return without_gaps(draft, reduced(draft, reduction, with_gaps(draft, operand_with(draft, reduction.needs))));
}

inline Value masked_scan_step(Draft& draft) {
  return without_gaps(draft, scanned(draft, with_gaps(draft, draft.operand(1))));
}

inline Value masked_formula_step(Draft& draft) {
  const MaskedValues x = with_gaps(draft, draft.operand());
  const MaskedValues y = with_gaps(draft, draft.operand_beside(x.shape()));
  return without_gaps(draft, transpose(x * y));
}

inline const StepKind reduction_steps[] = {
    {"reduce", reduction_step},
    {"reduce", reduction_step},
    {"reduce", reduction_step},
    {"reduce", reduction_step},
    {"scan", [](Draft& draft) { return scanned(draft, draft.operand(1)); }},
    {"prod with zeros", product_with_zeros_step},
    {"sort", sort_step},
    {"top_k", top_k_step},
    {"median", median_step},
    {"masked reduce", masked_reduction_step},
    {"masked reduce", masked_reduction_step},
    {"masked scan", masked_scan_step},
    {"masked product", masked_formula_step},
};

}  // namespace weft::testing::gradient

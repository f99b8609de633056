#pragma once

// Steps that evaluate at once, which only the tape can follow. Most overwrite what earlier steps have read.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "tests/frontend/gradient/draft.hpp"
#include "tests/frontend/gradient/indexing_steps.hpp"
#include "tests/frontend/gradient/view_steps.hpp"

namespace weft::testing::gradient {

inline View<double> part_of(Draft& draft, View<double> view) {
  for (std::int64_t left = draft.dice.between(0, 3); left > 0; --left) {
    draft.note("|");
    const bool is_reshaped = view.is_contiguous() && draft.chance("view", 20);
    view = is_reshaped ? view.view(random_factors(draft, view.size())) : distinct_view(draft, view);
  }
  return view;
}

/// `target` is a view or a selection, and is written as the temporary in `a(i) = x` is.
template <class Target>
void write_to(Draft& draft, Target target) {
  const Value source = draft.operand_within(target.shape());
  if (draft.chance("+=", 25)) {
    std::move(target) += source;
  } else if (draft.chance("-=", 10)) {
    std::move(target) -= source;
  } else if (draft.chance("*=", 25)) {
    std::move(target) *= source;
  } else if (draft.chance("/=", 10)) {
    std::move(target) /= squeezed_into(source, 0.5, 2);
  } else if (draft.chance("= 0.37", 15)) {
    std::move(target) = 0.37;
  } else if (draft.chance("= sin(flip(itself)) *", 25)) {
    const Value overlapping = sin(flip(Value(target))) * source;
    std::move(target) = overlapping;
  } else {
    draft.note("=");
    std::move(target) = source;
  }
}

inline Value write_step(Draft& draft) {
  const View<double> whole = draft.target();
  const View<double> part = part_of(draft, whole);
  if (part.ndim() > 0 && part.size() > 0 && draft.chance("picked", 40)) {
    write_to(draft, part(random_indices(draft, part.shape())));
  } else {
    write_to(draft, part);
  }
  return whole;
}

/// The two targets may overlap, and each right side reads the other's old elements.
inline Value assign_step(Draft& draft) {
  const View<double> first = part_of(draft, draft.target());
  const View<double> second = part_of(draft, draft.target());
  const Value source = draft.operand_within(first.shape());
  assign(into(first, second), source * sin(sum(second)), second * cos(sum(first)));
  return first;
}

/// A tensor that is its own operand, as the state of a loop is.
inline Value loop_step(Draft& draft) {
  const Value x = draft.operand();
  Tensor<double> state = x;
  for (std::int64_t left = draft.integer("rounds", 1, 3); left > 0; --left) state = sin(state) * x + 0.3;
  // This changes the shape, or else writes over elements that are still to be read.
  if (draft.chance("transposed")) state = transpose(state);
  return state;
}

inline Value copy_step(Draft& draft) {
  Tensor<double> original = draft.operand();
  Tensor<double> copy = original;
  original *= original;
  const Tensor<double> moved = std::move(copy);
  return moved + sin(original);
}

inline Value eval_step(Draft& draft) {
  const Value x = draft.operand();
  const Value shared = sin(x * draft.operand_within(x.shape()));
  const auto [total, scaled, unused] = eval(sum(shared), shared * x, cos(shared));
  return scaled + sin(total);
}

/// No evaluation sees this write, so the tape must have its own copy of the factor.
inline Value spoil_step(Draft& draft) {
  const Value x = draft.operand();
  Tensor<double> factor = draft.constant(x.shape());
  const Tensor<double> product = sin(x * factor);
  std::ranges::fill(factor, 99);
  return product;
}

inline Value bincount_step(Draft& draft) {
  const Value weights = draft.operand(1, 1);
  const auto bins = draft.integers(weights.shape(), 0, 4);
  return bincount(bins, weights, MinLength(draft.integer("length", 0, 6)));
}

inline const StepKind writing_steps[] = {
    {"write", write_step},
    {"write", write_step},
    {"write", write_step},
    {"write", write_step},
    {"write", write_step},
    {"write", write_step},
    {"assign", assign_step},
    {"loop", loop_step},
    {"copy and move", copy_step},
    {"eval", eval_step},
    {"spoil a constant", spoil_step},
    {"bincount", bincount_step},
};

}  // namespace weft::testing::gradient

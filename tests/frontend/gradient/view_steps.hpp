#pragma once

// Chains of views. On stored elements they fold into one strided window, from which the gradient must find its way back
// to the tensor. On an expression each is a node.

#include <algorithm>
#include <cstdint>

#include "tests/frontend/gradient/draft.hpp"

namespace weft::testing::gradient {

/// Seldom empty, since everything that follows would be too.
inline Slice random_slice(Draft& draft, std::int64_t extent) {
  const std::int64_t step = draft.dice.pick({1, 1, 1, 2, 3, -1, -1, -2});
  const std::int64_t low = draft.dice.below(extent / 2 + 1);
  const std::int64_t high = draft.dice.percent(3) ? low : std::max(low + 1, extent - draft.dice.below(extent / 2 + 1));
  // Both bounds of a backward slice count from the end, where -1 would be the last element.
  const std::int64_t start = step > 0 ? low : high - 1 - extent;
  const std::int64_t stop = step > 0 ? high : low - 1 - extent;
  draft.note(fmt::format("{}:{}:{}", start, stop, step));
  return slice(start, stop, step);
}

/// Another shape of the same size.
inline Shape random_factors(Draft& draft, std::int64_t size) {
  Shape shape = std::vector(draft.dice.between(size == 1 ? 0 : 1, 4), 1);
  if (size == 0) shape[draft.dice.below(shape.size())] = 0;
  for (std::int64_t factor = 2; size > 1; ++factor) {
    for (; size % factor == 0; size /= factor) shape[draft.dice.below(shape.size())] *= factor;
  }
  return draft.noted("shape", shape);
}

template <class X>
X sliced(Draft& draft, const X& x) {
  const std::int64_t axis = draft.axis(x.ndim());
  const X front = moveaxis(x, axis, 0);
  if (x.shape(axis) > 0 && draft.dice.percent(20)) return front[draft.integer("position", 0, x.shape(axis) - 1)];
  return moveaxis(front[random_slice(draft, x.shape(axis))], 0, axis);
}

template <class X>
X diagonal_of(Draft& draft, const X& x) {
  const Axes axes = draft.axes(x.ndim(), 2);
  return diagonal(x, draft.integer("offset", -1, 1), axes[0], axes[1]);
}

/// A view in which no element repeats, so that it can be written.
template <class X>
X distinct_view(Draft& draft, const X& x) {
  const int rank = x.ndim();
  if (rank > 0 && draft.chance("slice", 45)) return sliced(draft, x);
  if (rank > 1 && draft.chance("diagonal", 25)) return diagonal_of(draft, x);
  if (rank > 1 && draft.chance("permute_dims")) return permute_dims(x, draft.axes(rank, rank));
  if (rank > 0 && draft.chance("flip", 60)) return flip(x, draft.axes(rank, draft.dice.between(1, rank)));
  if (draft.chance("squeeze")) return squeeze(x);
  draft.note("expand_dims");
  return expand_dims(x, draft.axis(rank + 1));
}

inline Value windows_of(Draft& draft, const Value& x) {
  const Axes axes = draft.axes(x.ndim(), draft.dice.between(1, std::min(x.ndim(), 2)));
  Shape window;
  Shape steps;
  for (const std::int64_t axis : axes) {
    window.push_back(draft.dice.between(1, std::min<std::int64_t>(x.shape(axis), 4)));
    steps.push_back(draft.dice.pick({1, 1, 2, 3}));
  }
  draft.noted("window", window);
  return sliding_window(x, window, axes, Step(draft.noted("steps", steps)));
}

inline Value broadcast_of(Draft& draft, const Value& x) {
  Shape shape = x.shape();
  for (std::int64_t& extent : shape) extent = extent == 1 ? draft.extent() : extent;
  if (draft.dice.percent(60)) shape = joined(draft.extent(), shape);
  return broadcast_to(x, draft.noted("shape", shape));
}

inline Value any_view(Draft& draft, const Value& x) {
  const bool may_grow = x.size() < 200 && x.ndim() < 5;
  if (draft.chance("reshape", 22)) return reshape(x, random_factors(draft, x.size()));
  if (may_grow && x.ndim() > 0 && x.size() > 0 && draft.chance("sliding_window", 20)) return windows_of(draft, x);
  if (may_grow && draft.chance("broadcast_to", 15)) return broadcast_of(draft, x);
  return distinct_view(draft, x);
}

inline Value chain_of_views(Draft& draft, Value x) {
  for (std::int64_t left = draft.dice.between(1, 4); left > 0; --left) {
    draft.note("|");
    x = any_view(draft, x);
  }
  return x;
}

/// Windows of one shape at several offsets, whose gradients overlap.
inline Value stencil_step(Draft& draft) {
  const Value x = draft.nonempty_operand(2);
  const std::int64_t step = draft.integer("step", 1, 2);
  const std::int64_t row_slack = draft.integer("rows_less", 0, std::min<std::int64_t>(x.shape(0) - 1, 2));
  const std::int64_t column_slack = draft.integer("columns_less", 0, std::min<std::int64_t>(x.shape(1) - 1, 2));
  const auto window = [&] {
    const std::int64_t row = draft.integer("row", 0, row_slack);
    const std::int64_t column = draft.integer("column", 0, column_slack);
    return x(slice(row, row + x.shape(0) - row_slack), slice(column, column + x.shape(1) - column_slack, step));
  };
  Value total = window();
  for (std::int64_t left = draft.dice.between(1, 8); left > 0; --left) total = 0.7 * total - window();
  return total * window();
}

inline const StepKind view_steps[] = {
    {"views", [](Draft& draft) { return chain_of_views(draft, draft.operand()); }},
    {"views", [](Draft& draft) { return chain_of_views(draft, draft.stored_operand()); }},
    {"views", [](Draft& draft) { return chain_of_views(draft, draft.stored_operand()); }},
    {"views of tanh", [](Draft& draft) { return chain_of_views(draft, tanh(draft.operand())); }},
    {"stencil", stencil_step},
};

}  // namespace weft::testing::gradient

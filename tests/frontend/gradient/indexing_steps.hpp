#pragma once

// Gathers and scatters, with indices that repeat.

#include <cstdint>

#include "tests/frontend/gradient/draft.hpp"
#include "tests/frontend/gradient/view_steps.hpp"

namespace weft::testing::gradient {

/// Any list of indices, behind one type.
using Indices = detail::Mesh;

/// Positions along an axis that is not empty, counting from either end.
inline Tensor<std::int64_t> positions(Draft& draft, const Shape& shape, std::int64_t extent) {
  return draft.integers(shape, -extent, extent);
}

inline Shape index_shape(Draft& draft) {
  Shape shape;
  for (std::int64_t left = draft.dice.pick({0, 1, 1, 1, 2}); left > 0; --left) shape.push_back(draft.extent());
  return shape;
}

// Braces evaluate in order, so a list of indices may hold several draws.

inline Indices indices_for_one_axis(Draft& draft, const Shape& shape) {
  if (draft.chance("mask", 25)) return {draft.mask(slice_of(shape, 0, draft.dice.between(1, std::ssize(shape))))};
  if (draft.chance("slice", 20)) return {random_slice(draft, shape[0])};
  if (draft.chance("...,", 40)) return {ellipsis, positions(draft, index_shape(draft), shape[-1])};
  return {positions(draft, index_shape(draft), shape[0])};
}

inline Indices indices_for_two_axes(Draft& draft, const Shape& shape) {
  if (draft.chance("mesh", 25)) {
    const auto rows = positions(draft, draft.extent(), shape[0]);
    if (draft.chance("mask", 30)) return mesh(rows, draft.mask(shape[1]));
    return mesh(rows, positions(draft, draft.extent(), shape[1]));
  }
  const Shape picked = index_shape(draft);
  if (draft.dice.percent(25)) return {random_slice(draft, shape[0]), positions(draft, picked, shape[1])};
  if (draft.dice.percent(25)) return {positions(draft, picked, shape[0]), random_slice(draft, shape[1])};
  if (draft.dice.percent(25)) return {draft.integer("row", 0, shape[0] - 1), positions(draft, picked, shape[1])};
  return {positions(draft, picked, shape[0]), positions(draft, draft.shape_within(picked), shape[1])};
}

inline Indices indices_for_three_axes(Draft& draft, const Shape& shape) {
  if (draft.chance("batched_mesh")) {
    const auto rows = positions(draft, {shape[0], draft.extent()}, shape[1]);
    return batched_mesh(_, rows, positions(draft, {shape[0], draft.extent()}, shape[2]));
  }
  const Shape picked = index_shape(draft);
  return {positions(draft, picked, shape[0]), random_slice(draft, shape[1]), positions(draft, picked, shape[2])};
}

/// For a shape that has axes and elements.
inline Indices random_indices(Draft& draft, const Shape& shape) {
  if (shape.size() > 2 && draft.dice.percent(40)) return indices_for_three_axes(draft, shape);
  if (shape.size() > 1 && draft.dice.percent(55)) return indices_for_two_axes(draft, shape);
  return indices_for_one_axis(draft, shape);
}

inline Value gather_step(Draft& draft) {
  const Value x = draft.nonempty_operand(1);
  return x(random_indices(draft, x.shape()));
}

inline Value scatter_step(Draft& draft) {
  const Value x = draft.nonempty_operand(1);
  const Indices indices = random_indices(draft, x.shape());
  const Value values = draft.operand_within(x(indices).shape());
  return draft.chance("add") ? at(x, indices).add(values) : at(x, indices).set(values);
}

inline Value take_step(Draft& draft) {
  const Value x = draft.nonempty_operand(1);
  if (draft.chance("flat", 25)) return take(x, positions(draft, index_shape(draft), x.size()));
  const std::int64_t axis = draft.axis(x.ndim());
  if (!draft.chance("along")) return take(x, positions(draft, index_shape(draft), x.shape(axis)), axis);
  Shape shape = x.shape();
  for (std::int64_t& extent : shape) extent = draft.dice.percent(20) ? 1 : extent;
  shape[axis] = draft.extent();
  return take_along_axis(x, positions(draft, shape, x.shape(axis)), axis);
}

/// The range leaves some weights out.
inline Value histogram_step(Draft& draft) {
  const Value weights = draft.operand(1);
  const Value samples = draft.chance("of the weights") ? weights : Value(draft.constant(weights.shape()));
  if (draft.chance("uneven")) return histogram(samples, Tensor<double>{-0.83, -0.11, 0.07, 0.91}, weights).counts;
  return histogram(samples, draft.integer("bins", 1, 5), {-0.83, 0.91}, weights).counts;
}

inline const StepKind indexing_steps[] = {
    {"gather", gather_step}, {"gather", gather_step}, {"at", scatter_step},          {"at", scatter_step},
    {"at", scatter_step},    {"take", take_step},     {"histogram", histogram_step},
};

}  // namespace weft::testing::gradient

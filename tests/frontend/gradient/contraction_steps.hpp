#pragma once

// Sums of products.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/frontend/gradient/draft.hpp"

namespace weft::testing::gradient {

inline Value matmul_step(Draft& draft) {
  const Value x = draft.operand(1);
  if (x.ndim() > 1 && draft.chance("by its transpose", 15)) return matmul(x, matrix_transpose(x));
  const bool is_on_right = draft.chance("on the right");
  const std::int64_t depth = x.shape(is_on_right && x.ndim() > 1 ? -2 : -1);
  Shape shape = depth;
  if (draft.dice.percent(75)) {
    const Shape batch = draft.shape_beside(slice_of(x.shape(), 0, std::max(x.ndim() - 2, 0)));
    const std::int64_t width = draft.extent();
    shape = joined(batch, is_on_right ? Shape{width, depth} : Shape{depth, width});
  }
  const Value y = draft.operand_of(shape);
  return is_on_right ? matmul(y, x) : matmul(x, y);
}

inline Value vecdot_step(Draft& draft) {
  const Value x = draft.operand(1);
  const std::int64_t axis = draft.axis(x.ndim());
  Shape shape = x.shape();
  for (std::int64_t& extent : shape) extent = draft.dice.percent(30) ? 1 : extent;
  shape[axis] = x.shape(axis);
  return vecdot(x, draft.operand_of(shape), axis);
}

inline Value tensordot_step(Draft& draft) {
  const Value x = draft.operand();
  const Axes axes_of_x = draft.axes(x.ndim(), draft.dice.between(0, x.ndim()));
  Shape shape = draft.shape(std::ssize(axes_of_x) + draft.dice.between(0, 1));
  const Axes axes_of_y = draft.axes(static_cast<int>(shape.size()), std::ssize(axes_of_x));
  for (std::size_t pair = 0; pair < axes_of_x.size(); ++pair) shape[axes_of_y[pair]] = x.shape(axes_of_x[pair]);
  return tensordot(x, draft.operand_of(shape), axes_of_x, axes_of_y);
}

inline Value dot_step(Draft& draft) {
  const Value x = draft.operand(1);
  if (draft.chance("inner")) return inner(x, draft.operand_of({draft.extent(), x.shape(-1)}));
  return dot(x, draft.operand_of({draft.extent(), x.shape(-1), draft.extent()}));
}

inline Value outer_step(Draft& draft) {
  const Value x = draft.operand();
  return outer(x, draft.operand_of(draft.extent()));
}

inline Value trace_step(Draft& draft) {
  const Value x = draft.operand(2);
  const Axes axes = draft.axes(x.ndim(), 2);
  return trace(x, draft.integer("offset", -2, 2), axes[0], axes[1]);
}

inline Value convolve_step(Draft& draft) {
  const Value x = draft.nonempty_operand(1, 1);
  const Value y = draft.operand_of(draft.dice.between(1, 6));
  return convolve(x, y, static_cast<ConvolveMode>(draft.integer("mode", 0, 2)));
}

inline char letter_of(std::int64_t axis) { return static_cast<char>('a' + axis); }

/// Adds an operand whose letters may repeat, and returns them.
inline std::string add_einsum_operand(Draft& draft, const Shape& extents, std::vector<Value>& operands) {
  std::string letters;
  Shape shape;
  for (std::int64_t left = draft.dice.between(0, 3); left > 0; --left) {
    const std::int64_t axis = draft.dice.below(extents.size());
    if (shape.size_from(0) * extents[axis] > 200) continue;
    letters += letter_of(axis);
    shape.push_back(extents[axis]);
  }
  operands.push_back(draft.operand_of(shape));
  return letters;
}

inline Value einsum_step(Draft& draft) {
  std::vector<Value> operands = {draft.operand()};
  const Shape extents = joined(operands[0].shape(), {draft.extent(), draft.extent()});
  std::string subscripts;
  for (int axis = 0; axis < operands[0].ndim(); ++axis) subscripts += letter_of(axis);
  for (std::int64_t left = draft.dice.pick({0, 1, 1, 2}); left > 0; --left) {
    subscripts += "," + add_einsum_operand(draft, extents, operands);
  }
  subscripts += "->";
  for (const std::int64_t axis : draft.dice.permutation(extents.size())) {
    if (subscripts.find(letter_of(axis)) != std::string::npos && draft.dice.percent(50)) subscripts += letter_of(axis);
  }
  draft.note(subscripts);
  if (operands.size() == 1) return einsum(subscripts, operands[0]);
  if (operands.size() == 2) return einsum(subscripts, operands[0], operands[1]);
  return einsum(subscripts, operands[0], operands[1], operands[2]);
}

inline const StepKind contraction_steps[] = {
    {"matmul", matmul_step},       {"matmul", matmul_step}, {"matmul", matmul_step}, {"vecdot", vecdot_step},
    {"tensordot", tensordot_step}, {"dot", dot_step},       {"outer", outer_step},   {"trace", trace_step},
    {"convolve", convolve_step},   {"einsum", einsum_step}, {"einsum", einsum_step},
};

}  // namespace weft::testing::gradient

#pragma once

// Random programs whose seed fixes the steps, while the extents and the memory vary apart from it.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "tests/support/random/generate.hpp"

namespace weft::testing {

struct Variation {
  const char* name;
  std::int64_t growth = 0;  ///< Added to the longest extents.
  bool is_batch_of_one = false;
  std::uint64_t layout = 0;  ///< Chooses the strides of the main operands and the target, and how they overlap.
  bool shares_operand = false;
  bool overlaps = false;
};

inline Program varied_program(std::uint64_t seed, const Variation& variation) {
  // Programs that are large enough to be tiled and threaded take most of the time.
  Draft draft(seed, seed % 33 == 9);
  Dice layouts(seed * 1000 + variation.layout);
  const auto new_window = [&](DType dtype, const Shape& shape) {
    std::swap(draft.dice, layouts);
    const Window window = draft.new_window(dtype, shape);
    std::swap(draft.dice, layouts);
    return window;
  };

  Shape shape = draft.is_large ? large_shape(draft.dice) : small_shape(draft.dice, seed);
  if (shape.empty()) shape.push_back(5);
  std::replace(shape.begin(), shape.end(), 0, 3);
  const std::int64_t longest = *std::max_element(shape.begin(), shape.end());
  std::replace(shape.begin(), shape.end(), longest, longest + variation.growth);
  if (variation.is_batch_of_one) shape[0] = 1;

  const DType dtype = draft.operand_dtype();
  const Window first = new_window(dtype, shape), second = new_window(dtype, shape);
  const Value a = draft.add_operand(first), b = draft.add_operand(variation.shares_operand ? first : second);
  const Value start = draft.apply(Op::Add, {draft.apply(Op::Multiply, {a, b}), b});
  const std::int64_t nodes = draft.dice.between(5, draft.is_large ? 9 : 16);
  while (std::cmp_less(draft.values.size(), nodes)) add_step(draft, false);

  // A last operand, of the result's shape and dtype, for the target to overlap.
  const Value last = draft.values.back();
  const Window operand = new_window(last.dtype(), last.shape());
  const Value result = draft.apply(Op::Add, {last, draft.add_operand(operand)});
  const Window target = variation.overlaps ? overlapping(operand, layouts) : new_window(last.dtype(), last.shape());
  draft.add_result(result, target);
  if (seed % 3 == 0) draft.add_result(start, std::nullopt);
  return std::move(draft.program);
}

}  // namespace weft::testing

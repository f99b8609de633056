#pragma once

// Steps that join, cut, pad and repeat.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "tests/frontend/gradient/draft.hpp"

namespace weft::testing::gradient {

/// On up to two axes, and often wider than the extent.
inline PadWidths random_widths(Draft& draft, int rank) {
  std::vector<std::pair<std::int64_t, std::int64_t>> widths(rank);
  for (const std::int64_t axis : draft.axes(rank, draft.dice.between(1, std::min(rank, 2)))) {
    const std::int64_t widest = draft.dice.pick({1, 2, 7});
    widths[axis].first = draft.integer("before", 0, widest);
    widths[axis].second = draft.integer("after", 0, widest);
  }
  return widths;
}

template <PadMode mode>
Value pad_step(Draft& draft) {
  const Value x = mode == PadMode::constant ? draft.operand(1) : draft.nonempty_operand(1);
  return pad(x, random_widths(draft, x.ndim()), mode);
}

inline Value pad_with_operand_step(Draft& draft) {
  const Value x = draft.operand(1);
  const Value border = draft.operand_of({});
  return pad(x, random_widths(draft, x.ndim()), border);
}

inline Value roll_step(Draft& draft) {
  const Value x = draft.operand();
  const std::int64_t shift = draft.integer("shift", -7, 7);
  if (x.ndim() == 0 || draft.chance("flat", 30)) return roll(x, shift);
  return roll(x, shift, draft.axes(x.ndim(), draft.dice.between(1, x.ndim())));
}

inline Value tile_step(Draft& draft) {
  const Value x = draft.operand();
  return tile(x, draft.noted("repetitions", Shape{draft.dice.between(1, 2), draft.extent()}));
}

inline Value repeat_step(Draft& draft) {
  const Value x = draft.operand(1);
  if (draft.chance("flat", 20)) return repeat(x, draft.integer("count", 0, 3));
  const std::int64_t axis = draft.axis(x.ndim());
  if (draft.dice.percent(50)) return repeat(x, draft.integer("count", 1, 3), axis);
  return repeat(x, draft.integers(x.shape(axis), 0, 4), axis);
}

inline Value concat_step(Draft& draft) {
  std::vector<Value> pieces = {draft.operand(1)};
  Shape shape = pieces[0].shape();
  const std::int64_t axis = draft.axis(pieces[0].ndim());
  // A few pieces fuse, more take a temporary, and many go to a library routine.
  for (std::int64_t left = draft.dice.pick({0, 1, 1, 1, 2, 2, 3, 7, 17}); left > 0; --left) {
    shape[axis] = draft.dice.between(0, 3);
    const Value piece = draft.chance("again", 30) ? draft.dice.pick_from(pieces) : draft.operand_of(shape);
    pieces.push_back(piece);
  }
  return draft.chance("flat", 15) ? concat(pieces, none) : concat(pieces, axis);
}

inline Value stack_step(Draft& draft) {
  std::vector<Value> pieces = {draft.operand()};
  for (std::int64_t left = draft.dice.between(0, 3); left > 0; --left) {
    pieces.push_back(draft.operand_of(pieces[0].shape()));
  }
  return stack(pieces, draft.axis(pieces[0].ndim() + 1));
}

/// Joins the parts in another order, with one in the place of another.
inline Value split_step(Draft& draft) {
  const Value x = draft.operand(1);
  const std::int64_t axis = draft.axis(x.ndim());
  std::vector<Value> parts = array_split(x, draft.integer("parts", 2, 4), axis);
  std::ranges::reverse(parts);
  parts[0] = sin(parts[draft.integer("first", 0, 1)]);
  return concat(parts, axis);
}

inline Value unstack_step(Draft& draft) {
  const Value x = draft.nonempty_operand(1);
  const std::vector<Value> parts = unstack(x, draft.axis(x.ndim()));
  Value total = parts.back();
  for (const Value& part : parts) total = 0.6 * total + part;
  return total;
}

inline Value triangle_step(Draft& draft) {
  const Value x = draft.operand(2);
  const std::int64_t offset = draft.integer("offset", -2, 2);
  return draft.chance("upper") ? triu(x, offset) : tril(x, offset);
}

inline Value diag_step(Draft& draft) {
  const Value x = draft.operand(1, 2);
  return diag(x, draft.integer("offset", -2, 2));
}

inline Value diff_step(Draft& draft) {
  const Value x = draft.operand(1);
  const std::int64_t axis = draft.axis(x.ndim());
  const DiffOrder order(draft.integer("order", 0, 3));
  if (!draft.chance("with ends", 40)) return diff(x, axis, order);
  const Prepend first(draft.operand_of({}));
  const Append last(draft.operand_of(x.shape()));
  return diff(x, axis, order, first, last);
}

inline Value meshgrid_step(Draft& draft) {
  const Value x = draft.operand(1, 1);
  const Value y = draft.operand_of(draft.extent());
  const auto [across, down] = meshgrid(x, y);
  return across * sin(down);
}

inline const StepKind shape_steps[] = {
    {"pad constant", pad_step<PadMode::constant>},
    {"pad edge", pad_step<PadMode::edge>},
    {"pad reflect", pad_step<PadMode::reflect>},
    {"pad symmetric", pad_step<PadMode::symmetric>},
    {"pad wrap", pad_step<PadMode::wrap>},
    {"pad with an operand", pad_with_operand_step},
    {"roll", roll_step},
    {"tile", tile_step},
    {"repeat", repeat_step},
    {"concat", concat_step},
    {"stack", stack_step},
    {"array_split", split_step},
    {"unstack", unstack_step},
    {"tril", triangle_step},
    {"diag", diag_step},
    {"diff", diff_step},
    {"meshgrid", meshgrid_step},
};

}  // namespace weft::testing::gradient

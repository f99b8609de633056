#pragma once

// A few random steps, and a loss of their results.

#include <cstdint>
#include <span>

#include "tests/frontend/gradient/contraction_steps.hpp"
#include "tests/frontend/gradient/draft.hpp"
#include "tests/frontend/gradient/elementwise_steps.hpp"
#include "tests/frontend/gradient/indexing_steps.hpp"
#include "tests/frontend/gradient/loop_steps.hpp"
#include "tests/frontend/gradient/reduction_steps.hpp"
#include "tests/frontend/gradient/shape_steps.hpp"
#include "tests/frontend/gradient/view_steps.hpp"
#include "tests/frontend/gradient/writing_steps.hpp"

namespace weft::testing::gradient {

inline void write_random_step(Draft& draft) {
  using Kinds = std::span<const StepKind>;
  const Kinds lazy_kinds = draft.dice.pick<Kinds>({elementwise_steps, elementwise_steps, view_steps, shape_steps,
                                                   reduction_steps, indexing_steps, contraction_steps, loop_steps});
  const bool writes = draft.style() == Style::Assignments && draft.dice.percent(45);
  draft.finish_step(draft.choose(writes ? Kinds(writing_steps) : lazy_kinds).write(draft));
}

/// The weights tell the elements apart. The sine makes the cotangent depend on the inputs, without which the gradient
/// of a linear step would never be differentiated. A plain sum starts from a cotangent that is only a broadcast.
inline Value loss_of(Draft& draft, const Value& result) {
  if (draft.chance("(plain)", 12)) return sum(result);
  const Tensor<double> weights = draft.constant(result.shape());
  return draft.chance("(linear)", 15) ? sum(weights * result) : sum(weights * sin(result));
}

/// Returns the loss.
inline Value write_program(Draft& draft) {
  const int most_steps = draft.style() == Style::Expression ? 6 : 8;
  for (std::int64_t left = draft.dice.between(1, most_steps); left > 0; --left) write_random_step(draft);
  Value loss = 0.0;
  for (const Value& result : draft.results()) loss = loss + loss_of(draft, result);
  return loss;
}

}  // namespace weft::testing::gradient

#pragma once

// From a seed to a whole program: its first shape, its steps and its targets.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tests/support/random/structure_steps.hpp"

namespace weft::testing {

/// One seed in ten has enough elements to be tiled and threaded.
constexpr bool is_large_seed(std::uint64_t seed) { return seed % 10 == 9; }

/// Adds one step. It may add nothing, where the step does not suit its operand.
inline void add_step(Draft& draft, bool is_elementwise_only) {
  using Step = void (*)(Draft&, const Value&);
  struct Choice {
    int weight;
    Step step;
  };
  constexpr int elementwise_weight = 56;
  static constexpr Choice choices[] = {{32, add_elementwise}, {17, add_arithmetic},
                                       {4, add_conversion},   {1, add_scalar_power},
                                       {2, add_arange},       {6, add_slice},
                                       {5, add_stencil},      {3, add_new_axis},
                                       {5, add_permutation},  {2, add_flip},
                                       {4, add_reshape},      {2, add_broadcast},
                                       {9, add_reduction},    {8, add_reduction_broadcast_back},
                                       {6, add_gather},       {6, add_scatter},
                                       {5, add_concat},       {4, add_edge},
                                       {2, add_window},       {1, add_diagonal},
                                       {5, add_scan},         {7, add_product},
                                       {3, add_sort}};
  int total_weight = 0;
  for (const Choice& choice : choices) total_weight += choice.weight;
  std::int64_t ticket = draft.dice.below(is_elementwise_only ? elementwise_weight : total_weight);
  const Choice* choice = choices;
  for (; ticket >= choice->weight; ++choice) ticket -= choice->weight;
  try {
    choice->step(draft, draft.recent());
  } catch (const TypeError&) {
    return;  // The op does not exist for these dtypes, or the scalar does not fit.
  }
}

inline Shape small_shape(Dice& dice, std::uint64_t seed) {
  const int rank = dice.pick({0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4});
  const std::int64_t side = dice.between(2, rank == 2 ? 40 : 7);
  const bool is_square = dice.percent(20);
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(is_square ? side : dice.between(1, rank == 2 ? 24 : 5));
  if (rank == 0) return shape;
  // Seeds step through every length of tail, for vectors of up to 64 lanes.
  const std::int64_t long_axis = dice.percent(70) ? rank - 1 : dice.below(rank);
  if (!is_square || rank == 1) shape[long_axis] = 1 + static_cast<std::int64_t>(seed % (rank <= 2 ? 131 : 37));
  if (dice.percent(4)) shape[dice.below(rank)] = 0;
  return shape;
}

inline Shape large_shape(Dice& dice) {
  const std::int64_t size = dice.between(100'000, dice.percent(25) ? 500'000 : 200'000);
  const std::int64_t tiny = dice.between(2, 9);
  const std::int64_t modest = dice.between(10, 70);
  const std::int64_t past_block = dice.between(2049, 9000);
  const std::int64_t side = dice.pick<std::int64_t>({dice.between(317, 500), dice.between(317, 700), 512});
  return dice.pick<Shape>({{size},
                           {size / past_block, past_block},
                           {past_block, size / past_block},
                           {size / tiny, tiny},
                           {tiny, size / tiny},
                           {side, side},
                           {side, size / side},
                           {size / modest, modest},
                           {modest, size / modest / tiny, tiny},
                           {tiny, past_block, size / tiny / past_block + 1},
                           {size / modest / modest, modest, modest},
                           {tiny, size / tiny / modest / 3, 3, modest}});
}

/// A window for `source` that overlaps an operand. May replace `source` by a value that reads the operand.
inline Window target_over_operand(Draft& draft, Value& source) {
  std::vector<Value> operands;
  for (const Value& value : draft.values) {
    if (value.window && value.shape() == source.shape()) operands.push_back(value);
  }
  if (operands.empty()) {
    operands.push_back(draft.add_operand(draft.new_window(source.dtype(), source.shape())));
    source = combine(draft, source, operands.back());
  }
  return overlapping(draft.dice.pick_from(operands).window.value(), draft.dice);
}

inline std::optional<Window> random_target(Draft& draft, Value& source) {
  Dice& dice = draft.dice;
  const std::vector<Program::Result>& earlier = draft.program.results;
  if (!earlier.empty() && earlier.back().target && dice.percent(40)) {
    const Window& other = *earlier.back().target;
    if (broadcast_shapes(other.shape, source.shape()) == other.shape) return overlapping(other, dice);
  }
  if (source.natural_target && dice.percent(70)) return source.natural_target;
  if (dice.percent(30)) return std::nullopt;
  if (dice.percent(50)) return target_over_operand(draft, source);
  const DType dtype = dice.percent(20) ? dice.dtype() : source.dtype();
  const Shape shape = dice.percent(10) ? random_broadcast(draft, source.shape()) : source.shape();
  return draft.new_window(can_assign(source.dtype(), dtype) ? dtype : source.dtype(), shape);
}

inline void add_result(Draft& draft, Value source) {
  const std::optional<Window> target = random_target(draft, source);
  if (target && !can_assign(source.dtype(), target->buffer->dtype)) {
    source = draft.apply(Op::Cast, {source}, target->buffer->dtype);
  }
  draft.program.listing += fmt::format("  result{}: {} <- {}\n", draft.program.results.size(),
                                       target ? target->describe() : "a new tensor", draft.use(source));
  draft.program.results.push_back({source.node, target});
}

/// The program of a seed, of up to about 30 nodes. `growth` is added to its longer extents, which mostly leaves its
/// structure, and so its generic plan, the same.
inline Program generate_program(std::uint64_t seed, std::int64_t growth = 0) {
  Draft draft(seed, is_large_seed(seed));
  Dice& dice = draft.dice;
  Shape shape = draft.is_large ? large_shape(dice) : small_shape(dice, seed);
  const std::int64_t longest = shape.empty() ? 0 : *std::max_element(shape.begin(), shape.end());
  if (longest > 1) std::replace(shape.begin(), shape.end(), longest, longest + growth);
  draft.add_operand(draft.new_window(draft.operand_dtype(), shape));

  const auto results = dice.pick<std::size_t>({1, 1, 1, 2, 2, Program::max_results});
  constexpr std::size_t max_result_nodes = 2;
  const auto room = static_cast<std::int64_t>(30 - max_step_nodes - max_result_nodes * results);
  const std::int64_t nodes = dice.between(2, draft.is_large || dice.percent(40) ? 10 : room);
  const bool is_elementwise_only = dice.percent(15);
  while (std::cmp_less(draft.values.size(), nodes)) add_step(draft, is_elementwise_only);

  std::vector<Value> sources = {draft.values.back()};
  for (std::size_t id = draft.values.size() - 1; id-- > 0 && sources.size() < results;) {
    if (!draft.is_used[id] && !draft.values[id].window) sources.push_back(draft.values[id]);
  }
  while (sources.size() < results) sources.push_back(dice.pick_from(draft.values));
  for (const Value& source : sources) add_result(draft, source);
  return std::move(draft.program);
}

}  // namespace weft::testing

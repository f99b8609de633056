#pragma once

// From a seed to a whole program: its first shape, its steps and its targets.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tests/support/random/composite_steps.hpp"
#include "tests/support/random/loop_steps.hpp"
#include "tests/support/random/network_steps.hpp"
#include "tests/support/random/science_steps.hpp"
#include "tests/support/random/structure_steps.hpp"

namespace weft::testing {

/// One seed in ten has enough elements to be tiled and threaded.
constexpr bool is_large_seed(std::uint64_t seed) { return seed % 10 == 9; }

/// Adds one step. It may add nothing, where the step does not suit its operand.
inline void add_step(Draft& draft, bool is_elementwise_only) {
  struct Choice {
    int weight;
    void (*step)(Draft&, const Value&);
  };
  constexpr int elementwise_weight = 63;  // Of the first five.
  static constexpr Choice choices[] = {
      {38, add_elementwise},
      {17, add_arithmetic},
      {4, add_conversion},
      {1, add_scalar_power},
      {3, add_sequence},
      {6, add_slice},
      {5, add_stencil},
      {3, add_new_axis},
      {5, add_permutation},
      {2, add_flip},
      {4, add_reshape},
      {2, add_broadcast},
      {9, add_reduction},
      {8, add_reduction_broadcast_back},
      {6, add_gather},
      {6, add_scatter},
      {5, add_concat},
      {4, add_border},
      {1, add_roll},
      {2, add_window},
      {1, add_diagonal},
      {5, add_scan},
      {8, add_product},
      {3, add_contraction},
      {1, add_convolution},
      {3, add_sort},
      {2, add_selection},
      {1, add_search},
      {1, add_random_numbers},
      {1, add_random_choice},
      {2, add_repetition},
      {1, add_triangle},
      {3, add_gradient},
      {2, add_own_call},
      {16, add_loop},
      {8, add_conv},
      {3, add_pool},
      {2, add_resample},
      {3, add_narrow_product},
      {2, add_packed_weights},
      {1, add_masked_products},
      {3, add_ranks},
      {1, add_rejected_draws},
#ifdef WEFT_TEST_HAS_EXTENSIONS
      {4, add_small_matrices},
      {5, add_transform},
#endif
  };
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
    operands.push_back(draft.new_operand(source.dtype(), source.shape()));
    source = combine(draft, source, operands.back());
  }
  return oddly_overlapping(draft.dice.pick_from(operands).window.value(), draft.dice);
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

/// All that decides a program. Each step and result has a seed of its own, so that any can be left out.
struct Script {
  struct Result {
    std::uint64_t seed;
    std::size_t position;         ///< Which of the values that nothing else reads it stores, newest first.
    std::optional<Key> source{};  ///< A value to store instead.
    bool is_new_tensor = false;
  };

  std::uint64_t seed = 0;
  Shape shape{};  ///< Of the first operand.
  bool is_elementwise_only = false;
  std::vector<std::uint64_t> steps{};
  std::vector<Result> results{};
  Simplifications simplified{};
};

/// `growth` is added to the longer extents, which mostly leaves the program's structure, and so its generic plan, the
/// same.
inline Script script_of(std::uint64_t seed, std::int64_t growth = 0) {
  Dice dice(~seed);
  Script script{.seed = seed, .shape = is_large_seed(seed) ? large_shape(dice) : small_shape(dice, seed)};
  const std::int64_t longest = script.shape.empty() ? 0 : *std::ranges::max_element(script.shape);
  if (longest > 1) std::ranges::replace(script.shape, longest, longest + growth);
  script.is_elementwise_only = dice.percent(15);
  script.steps.resize(static_cast<std::size_t>(dice.between(1, is_large_seed(seed) || dice.percent(40) ? 4 : 9)));
  for (std::uint64_t& step : script.steps) step = dice.bits();
  const auto results = dice.pick<std::size_t>({1, 1, 1, 2, 2, Program::max_results});
  while (script.results.size() < results) script.results.push_back({dice.bits(), script.results.size()});
  return script;
}

inline Value source_of(Draft& draft, const Script::Result& result, const std::vector<Value>& unread) {
  for (const Value& value : draft.values) {
    if (draft.program.lines[value.id].key == result.source) return value;
  }
  // Dice of its own, so that the target stays the same if a shrinker names the source.
  return result.position < unread.size() ? unread[result.position] : Dice(~result.seed).pick_from(draft.values);
}

inline void add_results(Draft& draft, const std::vector<Script::Result>& results) {
  std::vector<Value> unread = {draft.values.back()};
  for (std::size_t id = draft.values.size() - 1; id-- > 0;) {
    if (!draft.is_used[id] && !draft.values[id].window) unread.push_back(draft.values[id]);
  }
  for (const Script::Result& result : results) {
    draft.start_step(result.seed);
    Value source = source_of(draft, result, unread);
    const std::optional<Window> target = result.is_new_tensor ? std::nullopt : random_target(draft, source);
    if (target && !can_assign(source.dtype(), target->dtype)) source = draft.apply(Op::Cast, {source}, target->dtype);
    draft.add_result(source, target);
  }
}

/// A program of up to about 30 values.
inline Program generate_program(const Script& script) {
  Draft draft(script.seed, is_large_seed(script.seed), script.simplified);
  draft.new_operand(draft.operand_dtype(), script.shape);
  for (const std::uint64_t seed : script.steps) {
    draft.start_step(seed);
    const std::size_t before = draft.values.size();
    while (draft.values.size() == before && before < 25) add_step(draft, script.is_elementwise_only);
  }
  add_results(draft, script.results);
  return std::move(draft.program);
}

inline Program generate_program(std::uint64_t seed) { return generate_program(script_of(seed)); }

}  // namespace weft::testing

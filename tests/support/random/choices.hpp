#pragma once

// Plans under random valid choices.

#include <cstdint>
#include <iostream>
#include <string>

#include "codegen/ir/print.hpp"
#include "tests/support/choices.hpp"
#include "tests/support/random/dice.hpp"

namespace weft::testing {

/// Departs from the rules in a few choices, or in most. Each depends only on the seed and on its own name.
inline codegen::Chooser::Policy random_policy(std::uint64_t seed) {
  return [seed, chance = Dice(seed).pick({10, 30, 30, 60})](const codegen::Choice& choice) {
    Dice dice(seed);
    for (const char letter : choice.name) dice = Dice(dice.bits() + static_cast<unsigned char>(letter));
    // Each node that is not inlined is one more stage to compile, and there are many nodes.
    if (choice.alternatives.empty() || !dice.percent(choice.name.ends_with(".inline") ? chance / 2 : chance))
      return choice.value;
    if (choice.takes_any_count && dice.percent(50)) return std::to_string(dice.between(1, dice.pick({5, 40, 300})));
    return dice.pick_from(choice.alternatives);
  };
}

inline std::string loops_of(const codegen::LoopPlan& plan) {
  std::string text;
  for (const codegen::Nest& nest : plan.nests) text += to_string(plan, nest) + '\n';
  return text;
}

/// Also checks that the choices, printed and read back, force the same loops. If `is_shown`, it prints both.
inline ForcedChoices::Lower lower_at_random(std::uint64_t seed, bool is_shown) {
  return [=](const graph::Graph& graph, const runtime::Target& target) {
    codegen::LoopPlan plan = codegen::lower(graph, target, {{}, random_policy(seed)});
    const std::string choices = to_string(plan.choices);
    if (is_shown) std::cout << "The choices:\n" << choices << loops_of(plan) << std::flush;
    if (loops_of(codegen::lower(graph, target, codegen::parse_choices(choices))) != loops_of(plan))
      throw Error("the printed choices force other loops");
    return plan;
  };
}

}  // namespace weft::testing

#pragma once

// The ways to run a random program, each of which must give what the interpreter gives through copies.

#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/support/guarded_resource.hpp"
#include "tests/support/random/choices.hpp"
#include "tests/support/random/generate.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {

struct Way {
  /// The calls that set it up.
  [[nodiscard]] std::string spelled(const std::string& target) const {
    return fmt::format(R"(set_target("{}"); set_backend(Backend::{}); set_specialization(Specialization::{}); )"
                       "set_num_threads({});{}",
                       target, backend == Backend::jit ? "jit" : "interpreter",
                       specialization == Specialization::always ? "always" : "never", threads,
                       choices ? " /* under random choices */" : "");
  }

  std::int64_t growth = 0;  ///< Of the program's longer extents.
  Backend backend = Backend::interpreter;
  Specialization specialization = Specialization::always;
  int threads = 1;
  std::optional<std::uint64_t> choices{};  ///< The seed of random choices, in place of the scheduler's rules.
};

inline const std::vector<std::string>& targets_to_try() {
  static const std::vector<std::string> targets = available_targets();
  return targets;
}

inline const std::string& target_of(std::uint64_t seed) {
  return targets_to_try()[(seed + seed / 10) % targets_to_try().size()];
}

/// For an eighth of the seeds, one of the two sorts of plan is made under random choices. A generic plan that serves
/// two sizes is left to the rules, as it would otherwise be compiled twice.
inline bool takes_random_choices(std::uint64_t seed, Specialization sort, bool has_two_sizes) {
  if (from_environment("WEFT_TEST_CHOICES", 0) != 0) return true;
  const std::int64_t lot = Dice(~seed).below(12);
  return sort == Specialization::always ? lot == 0 : lot == 1 && !has_two_sizes;
}

/// Those with the same growth are adjacent.
inline std::vector<Way> ways_of(std::uint64_t seed) {
  const bool is_large = is_large_seed(seed);
  const bool compiles = backend() == Backend::jit;
  std::vector<std::int64_t> growths = {0};
  // A multiple of every small factor, so that the same reshapes apply, and usually the same generic plan.
  if ((seed / 10) % (is_large ? 4 : 2) == 0) growths.push_back(is_large ? 60 : 12);
  std::vector<Way> ways;
  for (const std::int64_t growth : growths) {
    if (!is_large || !compiles) ways.push_back({growth});
    for (const Specialization choice : {Specialization::always, Specialization::never}) {
      if (!compiles || (growth != 0 && choice == Specialization::always)) continue;
      if (takes_random_choices(seed, choice, growths.size() > 1)) {
        ways.push_back({growth, Backend::jit, choice, 3, 2 * seed + (choice == Specialization::never ? 1 : 0)});
        continue;
      }
      for (const int threads : {1, 3}) ways.push_back({growth, Backend::jit, choice, threads});
    }
  }
  return ways;
}

inline Outcome expected_of(const Program& program, const std::string& target) {
  const SavedSettings saved;
  set_backend(Backend::interpreter);
  // Every level with FMA gives the same bits, so the oldest of them is the reference for all.
  set_target(target != "x86-64-v2" && targets_to_try().size() > 2 ? "x86-64-v3" : target);
  return program.run_through_copies();
}

inline void set_up(const Way& way, const std::string& target) {
  set_target(target);
  set_backend(way.backend);
  set_specialization(way.specialization);
  set_num_threads(way.threads);
}

/// Each kernel runs once with guard pages after what weft allocates, and once with them before it.
inline Outcome outcome_of(const Program& program, const Way& way, const std::string& target,
                          bool shows_choices = false) {
  const SavedSettings saved;
  set_up(way, target);
  if (way.backend == Backend::interpreter) return program.run();
  std::optional<ForcedChoices> forced;
  if (way.choices) {  // The plan is dropped with its choices, so one way has both runs.
    forced.emplace(lower_at_random(*way.choices, shows_choices));
    const GuardedResource guarded(GuardedMemory::Flush::AtEnd);
    static_cast<void>(program.run());
  }
  const GuardedResource guarded(way.threads == 1 ? GuardedMemory::Flush::AtEnd : GuardedMemory::Flush::AtStart);
  return program.run();
}

}  // namespace weft::testing

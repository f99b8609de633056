// Seeded random programs, compiled, must match the interpreter bit for bit.
//
// WEFT_TEST_SEED is the first seed and WEFT_TEST_PROGRAMS the count. With a count of 1, the program and its plans are
// printed before they run.

#include <doctest/doctest.h>

#include <cstdint>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/support/random/generate.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

std::uint64_t program_count() { return program_count_or(WEFT_TEST_HAS_ASAN ? 500 : 2000); }
bool is_replay() { return program_count() == 1; }

/// Runs one seed's program in every way.
class Trial {
 public:
  explicit Trial(std::uint64_t seed) : seed_(seed) {
    static const std::vector<std::string> targets = available_targets();
    target_ = targets[(seed + seed / 10) % targets.size()];
    // Every level with FMA gives the same bits, so the oldest of them is the reference for all.
    const bool has_fma = target_ != "x86-64-v2" && targets.size() > 2;
    reference_target_ = has_fma ? "x86-64-v3" : target_;
  }

  /// The first fault, or nothing.
  std::string find_fault() {
    try {
      const bool reruns_at_other_extents = (seed_ / 10) % (is_large_seed(seed_) ? 4 : 2) == 0;
      check(generate_program(seed_), {Specialization::always, Specialization::never});
      // A multiple of every small factor, so that the same reshapes apply.
      if (reruns_at_other_extents)
        check(generate_program(seed_, is_large_seed(seed_) ? 60 : 12), {Specialization::never});
      return "";
    } catch (const std::exception& error) {
      return fmt::format("{}, {}: {}", target_, stage_, error.what());
    }
  }

  [[nodiscard]] const std::string& listing() const { return listing_; }

 private:
  void check(const Program& program, std::initializer_list<Specialization> specializations) {
    listing_ = program.listing;
    if (is_replay()) std::cout << "seed " << seed_ << " on " << target_ << ":\n" << listing_ << std::flush;

    stage_ = "interpreted";
    set_backend(Backend::interpreter);
    set_target(reference_target_);
    const Outcome expected = program.run_through_copies();
    set_target(target_);
    if (!is_large_seed(seed_) || chosen_backend_ == Backend::interpreter) compare(expected, program.run());
    if (chosen_backend_ == Backend::interpreter) return;

    set_backend(Backend::jit);
    for (const Specialization choice : specializations) {
      set_specialization(choice);
      for (const int threads : {1, 3}) {
        stage_ =
            fmt::format("{} on {} thread(s)", choice == Specialization::always ? "specialised" : "generic", threads);
        set_num_threads(threads);
        if (is_replay()) std::cout << "-- " << stage_ << std::endl;
        if (is_replay() && threads == 1) std::cout << program.explain() << std::endl;
        compare(expected, program.run());
      }
    }
    stage_ = "generating";
  }

  static void compare(const Outcome& expected, const Outcome& actual) {
    const std::string difference = first_difference(expected, actual);
    if (!difference.empty()) throw std::runtime_error(difference);
  }

  SavedSettings saved_;
  Backend chosen_backend_ = backend();
  std::uint64_t seed_;
  std::string target_;
  std::string reference_target_;
  std::string stage_ = "generating";
  std::string listing_;
};

void check_seed(std::uint64_t seed) {
  static int listings_left = 5;
  Trial trial(seed);
  const std::string fault = trial.find_fault();
  std::string report = fmt::format("WEFT_TEST_SEED={} WEFT_TEST_PROGRAMS=1: {}", seed, fault);
  if (!fault.empty() && !is_replay() && listings_left-- > 0) report += "\n" + trial.listing();
  CHECK_MESSAGE(fault.empty(), report);
}

void check_seeds(bool large) {
  const std::uint64_t end = first_seed() + program_count();
  for (std::uint64_t seed = first_seed(); seed < end; ++seed) {
    if (is_large_seed(seed) != large) continue;
    // As a subcase, the seed is reported even if a kernel crashes.
    SUBCASE(fmt::format("seed {}", seed).c_str()) { check_seed(seed); }
  }
}

TEST_CASE("small random programs match the interpreter") { check_seeds(false); }

TEST_CASE("random programs that are tiled and threaded match the interpreter") { check_seeds(true); }

}  // namespace
}  // namespace weft::testing

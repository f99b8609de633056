// Seeded random programs, compiled, must match the interpreter bit for bit. One that does not is shrunk, and printed as
// C++.
//
// WEFT_TEST_SEED is the first seed, WEFT_TEST_PROGRAMS the count, and WEFT_TEST_JOBS the processes that run at once.
// With a count of 1, the program and its plans are printed before they run. An eighth of the seeds have a plan that is
// made under random choices; with WEFT_TEST_CHOICES=1 all plans are.

#include <doctest/doctest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <deque>
#include <iostream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/weft.hpp>

#include "tests/runtime/precompiled/toolchain.hpp"
#include "tests/support/random/batches.hpp"
#include "tests/support/random/coverage.hpp"
#include "tests/support/random/print.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/random/shrink.hpp"
#include "tests/support/random/trial.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/soak.hpp"

namespace weft::testing {
namespace {

constexpr std::uint64_t usual_count = 2000;

std::uint64_t program_count() {
  return program_count_or(is_soak() ? 1'000'000 : WEFT_TEST_HAS_ASAN ? 500 : usual_count);
}
bool is_replay() { return program_count() == 1; }
/// Whether only the programs are to run, and not the tests of their tools.
bool has_chosen_seeds() { return is_soak() || is_brief() || program_count_or(0) != 0; }

/// What the children have done between them.
struct Tally {
  std::atomic<std::uint64_t> programs, comparisons, plans;
  std::array<std::atomic<std::uint64_t>, 512> by_feature;  ///< In the order of `features`.
};

const Features features = wanted_features();

void count_features(const Program& program, Tally& tally) {
  const Features found = features_of(program);
  for (std::size_t i = 0; const std::string& wanted : features) tally.by_feature.at(i++) += found.count(wanted);
}

void show(const Program& program, const Way& way, const std::string& target) {
  const SavedSettings saved;
  set_up(way, target);
  std::cout << "-- " << way.spelled(target) << '\n';
  if (way.threads == 1 || way.choices) std::cout << print_steps(program) << std::flush;
  if (way.threads == 1 && way.backend == Backend::jit) std::cout << program.explain() << std::endl;
}

/// How a program differs from the same with its loops written out. A gradient would add up in another order.
std::string difference_without_loops(const Program& program, const Outcome& expected, std::uint64_t seed) {
  const std::string text = print_steps(program);
  if (text.find("testing::") == std::string::npos || text.find("vjp(") != std::string::npos) return {};
  writes_steps_out = true;
  const Program written_out = generate_program(seed);
  writes_steps_out = false;
  if (is_replay()) std::cout << "-- written out\n" << print_steps(written_out) << std::flush;
  // The generator looks at the nodes so far, so it may have gone another way.
  if (!std::ranges::equal(program.lines, written_out.lines, {}, &Program::Line::code, &Program::Line::code)) return {};
  const std::string difference = first_difference(expected, expected_of(written_out, target_of(seed)));
  return difference.empty() ? "" : "with its loops written out, " + difference;
}

/// Runs the ending's seed in each of its ways, up to the first that fails. The stage is that way's position.
void check_seed(Ending& ending, Tally& tally) {
  const std::vector<Way> ways = ways_of(ending.seed);
  const std::string& target = target_of(ending.seed);
  const std::int64_t plans_before = stats().compiled;
  ++tally.programs;
  Program program;
  Outcome expected;
  for (ending.stage = 0; ending.stage < ways.size(); ++ending.stage) {
    const Way& way = ways[ending.stage];
    const bool is_new = ending.stage == 0 || way.growth != ways[ending.stage - 1].growth;
    if (is_new) program = generate_program(script_of(ending.seed, way.growth));
    if (is_replay()) show(program, way, target);
    if (ending.stage == 0) count_features(program, tally);
    if (is_new) expected = expected_of(program, target);
    std::string difference = first_difference(expected, outcome_of(program, way, target, is_replay()));
    if (difference.empty() && ending.stage == 0) difference = difference_without_loops(program, expected, ending.seed);
    if (!difference.empty()) return ending.set(Ending::Kind::Differed, difference);
    ++tally.comparisons;
  }
  ending.stage = 0;
  tally.plans += static_cast<std::uint64_t>(stats().compiled - plans_before);
}

/// Runs a program in a child, in one way. The stage is 1 once the reference has been computed.
Ending try_alone(const Program& program, const Way& way, const std::string& target, bool shows_choices = false) {
  return run_in_child(20, [&](Ending& ending) {
    const Outcome expected = expected_of(program, target);
    ending.stage = 1;
    const std::string difference = first_difference(expected, outcome_of(program, way, target, shows_choices));
    if (!difference.empty()) ending.set(Ending::Kind::Differed, difference);
  });
}

/// A small program that fails as that seed did.
std::string small_example(const Ending& failure) {
  const Way way = ways_of(failure.seed).at(failure.stage);
  const std::string& target = target_of(failure.seed);
  const Script script = script_of(failure.seed, way.growth);
  if (run_in_child(20, [&](Ending& /*ending*/) { generate_program(script); }).kind != Ending::Kind::Passed) {
    return "The program cannot be built.";
  }
  Ending last = try_alone(generate_program(script), way, target);
  if (last.kind == Ending::Kind::Passed)
    return "It passes when it runs alone:\n" + print_steps(generate_program(script));
  const Script small = shrink(script, [&](const Program& program) {
    const Ending ending = try_alone(program, way, target);
    if (ending.kind != last.kind || ending.stage != last.stage) return false;
    last = ending;
    return true;
  });
  if (way.choices) try_alone(generate_program(small), way, target, true);
  return fmt::format("// Shrunk: {}\n{}", last.message, print_file(generate_program(small), way.spelled(target)));
}

/// The feature that the fewest programs had, and their number.
std::pair<std::string, std::uint64_t> rarest_feature(const Tally& tally) {
  const auto rarest = std::min_element(tally.by_feature.begin(), tally.by_feature.begin() + std::ssize(features));
  return {*std::next(features.begin(), rarest - tally.by_feature.begin()), *rarest};
}

/// Runs later seeds for the features that the usual ones lack, which any change to the steps or the ops may reshuffle.
void cover_the_rest(Batches& batches, const Tally& tally) {
  for (std::uint64_t seed = usual_count; seed < 10 * usual_count; ++seed) {
    const auto [rarest, count] = rarest_feature(tally);
    if (count > 0) return;
    if (!is_large_seed(seed) && features_of(generate_program(seed)).contains(rarest)) batches.run(seed, 1);
  }
}

TEST_CASE("random programs match the interpreter") {
  constexpr int most_shrunk = 5;
  const auto tally = share_with_children<Tally>();
  const auto start = std::chrono::steady_clock::now();
  int failures = 0;
  Batches batches;
  batches.jobs = std::max<std::size_t>(from_environment("WEFT_TEST_JOBS", 1), 1);
  batches.check_seed = [&](Ending& ending) { check_seed(ending, *tally); };
  batches.on_failure = [&](const Ending& ending) {
    FAIL_CHECK(fmt::format("WEFT_TEST_SEED={} WEFT_TEST_PROGRAMS=1: {}, after {}", ending.seed, ending.message,
                           ways_of(ending.seed).at(ending.stage).spelled(target_of(ending.seed))));
    if (++failures <= most_shrunk) std::cout << std::flush << small_example(ending) << std::endl;
  };
  batches.on_progress = [&](std::uint64_t next) {
    if (!is_soak()) return;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const auto [rarest, count] = rarest_feature(*tally);
    std::cout << fmt::format(
                     "seeds [{}, {}) done in {:.0f} s: {} programs, {} plans, {} comparisons, {} failed; the "
                     "rarest of {} features, \"{}\", was in {}",
                     first_seed(), next, elapsed.count(), tally->programs.load(), tally->plans.load(),
                     tally->comparisons.load(), failures, features.size(), rarest, count)
              << std::endl;
  };
  batches.run(first_seed(), program_count());

  CHECK(tally->programs == program_count());
  if (first_seed() != 0 || program_count() < usual_count) return;
  cover_the_rest(batches, *tally);
  for (std::size_t i = 0; const std::string& wanted : features) {
    CHECK_MESSAGE(tally->by_feature.at(i++) > 0, "no program had: ", wanted);
  }
}

/// The first fault in running a seed's program under a profiler, or nothing.
std::string fault_while_profiled(std::uint64_t seed, const Way& way) {
  const Program program = generate_program(seed);
  const Outcome expected = expected_of(program, target_of(seed));
  const Profiler profiler;
  std::string difference = first_difference(expected, outcome_of(program, way, target_of(seed)));
  if (!difference.empty()) return difference;
  const Report report = profiler.report();
  const auto is_sound = [](const ProfileRow& row) {
    return std::isfinite(row.gigabytes_per_second + row.gigaflops) && row.bytes > 0 && row.flops >= 0 &&
           !row.expression.empty() && !row.shapes.empty();
  };
  if (!std::ranges::all_of(report.rows, is_sound)) return to_string(report);
  const Scratch scratch;
  profiler.save_trace(scratch / "trace.json");
  if (seed % 8 == 0) profiler.save_html(scratch / "page.html");  // It compiles each kernel again.
  return {};
}

TEST_CASE("random programs give the same under the profiler") {
  static_cast<void>(machine_limits());  // Or else each child would measure them.
  const auto tally = share_with_children<Tally>();
  const std::uint64_t count = (program_count() + 19) / 20;
  Batches batches;
  batches.check_seed = [&](Ending& ending) {
    for (const Way& way : ways_of(ending.seed)) {
      if (way.growth != 0 || way.choices || (way.backend == Backend::jit && way.threads == 1)) continue;
      const std::string fault = fault_while_profiled(ending.seed, way);
      if (!fault.empty()) return ending.set(Ending::Kind::Differed, fault);
    }
    ++tally->programs;
  };
  batches.on_failure = [](const Ending& ending) {
    FAIL_CHECK("seed ", ending.seed, ": ", std::string(ending.message));
  };
  batches.run(first_seed(), count);
  CHECK(tally->programs == count);
}

TEST_CASE("a seed that crashes, hangs or throws is reported, and the rest still run" *
          doctest::skip(has_chosen_seeds())) {
  const auto runs = share_with_children<std::array<std::atomic<int>, 12>>();
  std::map<std::uint64_t, Ending::Kind> failures;
  Batches batches;
  batches.size = 5;
  batches.jobs = 2;
  batches.check_seed = [&](Ending& ending) {
    ++runs->at(ending.seed);
    if (ending.seed == 1) std::raise(SIGKILL);
    if (ending.seed == 4) std::raise(SIGALRM);
    if (ending.seed == 5) throw Error("planted");
  };
  batches.on_failure = [&](const Ending& ending) { failures[ending.seed] = ending.kind; };
  batches.run(0, runs->size());
  CHECK(std::ranges::all_of(*runs, [](int count) { return count == 1; }));
  CHECK(failures == decltype(failures){{1, Ending::Kind::Crashed}, {4, Ending::Kind::Hung}, {5, Ending::Kind::Threw}});
}

TEST_CASE("an access outside a block of weft's is caught" * doctest::skip(has_chosen_seeds())) {
  const auto write_at = [](GuardedMemory::Flush flush, std::ptrdiff_t position) {
    const auto work = [&](Ending& /*ending*/) {
      const GuardedResource guarded(flush);
      Tensor<std::uint8_t> bytes = empty<std::uint8_t>({100});
      *static_cast<volatile std::uint8_t*>(bytes.data() + position) = 1;
    };
    return run_in_child(20, work).kind;
  };
  CHECK(write_at(GuardedMemory::Flush::AtEnd, 99) == Ending::Kind::Passed);
  CHECK(write_at(GuardedMemory::Flush::AtEnd, 100) == Ending::Kind::Crashed);
  CHECK(write_at(GuardedMemory::Flush::AtEnd, 128) == Ending::Kind::Crashed);
  CHECK(write_at(GuardedMemory::Flush::AtStart, -1) == Ending::Kind::Crashed);
}

/// A planted fault: running sums of more than 4 elements.
bool has_long_scan(const Program& program) {
  return std::ranges::any_of(program.graph().nodes, [](const graph::Node& node) {
    return node.kind() == graph::NodeKind::Scan && node.as<kind::Scan>().reducer == graph::Reducer::Sum &&
           node.shape[node.axis()].value > 4;
  });
}

TEST_CASE("failing programs shrink" * doctest::skip(has_chosen_seeds())) {
  constexpr std::int64_t examples = 12;
  std::int64_t lines = 0, small_ones = 0;
  for (std::uint64_t seed = 0, found = 0; found < examples; ++seed) {
    if (is_large_seed(seed)) continue;
    const Program original = generate_program(seed);
    if (original.needed_lines().size() < 10 || !has_long_scan(original)) continue;
    ++found;
    // The first is planted as a crash.
    const auto crashes = [](const Program& program) {
      const auto work = [&](Ending& /*ending*/) { has_long_scan(program) ? std::raise(SIGKILL) : 0; };
      return run_in_child(20, work).kind == Ending::Kind::Crashed;
    };
    const Program small = generate_program(shrink(script_of(seed), found == 1 ? +crashes : has_long_scan));
    INFO(print_steps(small));
    CHECK(has_long_scan(small));
    CHECK(small.results.size() == 1);
    CHECK(!small.results[0].target);
    CHECK(small.needed_windows().at(0).node()->layout->is_contiguous);
    lines += std::ssize(small.needed_lines());
    small_ones += small.results[0].source->layout->size <= 12 ? 1 : 0;
  }
  CHECK(lines <= 3 * examples);
  CHECK(small_ones >= examples * 2 / 3);
}

/// Few programs that between them use every name that those of the usual seeds do.
std::deque<Program> programs_with_every_name() {
  std::set<std::string> names;
  std::deque<Program> programs;
  for (std::uint64_t seed = 0; seed < usual_count; ++seed) {
    if (is_large_seed(seed)) continue;
    Script script = script_of(seed);
    script.simplified.most_values = 11;
    Program program = generate_program(script);
    std::string text = print_steps(program);
    std::ranges::replace_if(text, [](char letter) { return std::isalpha(letter) == 0 && letter != '_'; }, ' ');
    std::istringstream words(text);
    const std::size_t before = names.size();
    for (std::string word; words >> word;) {
      if (word.find_first_not_of("ijkl") != std::string::npos) names.insert(word);  // Not the labels of an einsum.
    }
    if (names.size() > before) programs.push_back(std::move(program));
  }
  return programs;
}

/// What a printed function's tensors say, in the form of `whole`.
Outcome as_outcome(const Program& program, Outcome whole, const std::vector<AnyTensor>& tensors) {
  std::vector<std::size_t> blocks;
  for (const Buffer* buffer : program.needed_buffers()) blocks.push_back(static_cast<std::size_t>(buffer->id));
  for (std::size_t block = program.buffers.size(); block < whole.blocks.size(); ++block) blocks.push_back(block);
  REQUIRE(tensors.size() == blocks.size());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const auto* const first = static_cast<const std::byte*>(tensors[i].data());
    whole.blocks[blocks[i]].bytes.assign(first, first + tensors[i].nbytes());
  }
  return whole;
}

TEST_CASE("printed programs compile, and compute the same" * doctest::skip(has_chosen_seeds() || WEFT_TEST_HAS_ASAN)) {
  const SavedSettings saved;
  const std::deque<Program> programs = programs_with_every_name();
  std::string source = print_file(programs[0], Way{.backend = Backend::jit}.spelled("native"));
  std::vector<std::string> names;
  for (const Program& program : programs) {
    source += print_function(program, names.emplace_back(fmt::format("program{}", names.size())));
  }
  source += fmt::format("std::vector<AnyTensor> (*programs[])() = {{{}}};\n", fmt::join(names, ", "));
  CHECK(source.find("detail::") == std::string::npos);

  const Scratch scratch;
  write_text(scratch / "printed.cpp", source);
  build(fmt::format("'{0}' -std=c++20 -shared -fPIC -I'{1}/include' -I'{1}' -idirafter '{2}' {3} -o {4}", WEFT_CXX,
                    WEFT_SOURCE_DIR, WEFT_BOOST_INCLUDE, quote(scratch / "printed.cpp"),
                    quote(scratch / "printed.so")));
  // Plans may keep the places in it from which they were asked for.
  const Module printed(scratch / "printed.so", RTLD_NODELETE);
  CHECK(printed.function<int()>("main")() == 0);

  set_backend(Backend::interpreter);
  auto* const functions = printed.function<std::vector<AnyTensor> (*)()>("programs");
  for (std::size_t i = 0; i < programs.size(); ++i) {
    INFO(print_steps(programs[i]));
    const Outcome expected = programs[i].run_through_copies();
    CHECK(first_difference(expected, as_outcome(programs[i], expected, functions[i]())) == "");
  }
}

// A forked child starts threads of its own, so only this one runs on oneTBB's.
TEST_CASE("large programs match the interpreter on the pool of threads" * doctest::skip(has_chosen_seeds())) {
  Tally tally{};
  for (Ending ending{.seed = usual_count}; ending.seed < usual_count + 100; ++ending.seed) {
    if (is_large_seed(ending.seed)) check_seed(ending, tally);
    REQUIRE_MESSAGE(ending.kind == Ending::Kind::Passed, "seed ", ending.seed, ": ", std::string(ending.message));
  }
}

}  // namespace
}  // namespace weft::testing

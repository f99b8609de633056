// Seeded random programs are recorded once, precompiled, and then run on other extents and other memory. Whichever
// kernel is taken must match the interpreter bit for bit. WEFT_TEST_SEED is the first seed, WEFT_TEST_PROGRAMS the
// count.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>

#include "graph/generalize.hpp"
#include "runtime/aot/precompiled.hpp"
#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/runtime/precompiled/variations.hpp"
#include "tests/support/random/print.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/sanitizer.hpp"

namespace weft::testing {
namespace {

/// One seed in four is recorded with a target that overlaps an operand.
bool is_recorded_overlapping(std::uint64_t seed) { return seed % 4 == 1; }

std::vector<Variation> variations_of(std::uint64_t seed) {
  const bool overlaps = is_recorded_overlapping(seed);
  return {{.name = "as recorded", .overlaps = overlaps},
          // A multiple of every small factor, so that the same reshapes apply.
          {.name = "other extents", .growth = 60, .overlaps = overlaps},
          {.name = "a batch of one", .is_batch_of_one = true},
          {.name = "other strides", .layout = 1},
          {.name = "other extents and strides", .growth = 60, .layout = 2},
          {.name = "one tensor for two operands", .shares_operand = true},
          {.name = "a new overlap", .layout = overlaps ? 3U : 0U, .overlaps = true}};
}

/// The wiring, dtypes, ranks and broadcast axes. This does not go through the matcher that is under test.
std::string structure_of(graph::Graph exact) {
  for (graph::Result& result : exact.results) result.aliases.clear();
  return encode(generalize(exact, graph::Assume::Nothing).graph);
}

bool has_aliases(const graph::Graph& graph) {
  return std::ranges::any_of(graph.results, [](const graph::Result& result) { return !result.aliases.empty(); });
}

bool must_be_served_by(const Graphs& recorded, const graph::Graph& wanted) {
  return std::ranges::any_of(recorded, [&](const graph::Graph& known) {
    return encode(known) == encode(wanted) || (!has_aliases(wanted) && structure_of(known) == structure_of(wanted));
  });
}

/// Returns whether precompiled kernels did all the work.
bool check_variation(const Program& program, const Graphs& recorded) {
  INFO(print_steps(program));
  Outcome expected;
  const Graphs wanted = record([&] { expected = program.run(); });
  const bool is_served = std::ranges::all_of(wanted, [](const graph::Graph& graph) {
    return runtime::find_precompiled(graph, runtime::current_settings()).plan != nullptr;
  });
  if (std::ranges::all_of(wanted, [&](const graph::Graph& graph) { return must_be_served_by(recorded, graph); })) {
    CHECK(is_served);
  }

  Outcome actual;
  const Stats counts = counted([&] { actual = program.run(); });
  CHECK(first_difference(expected, actual) == "");
  if (is_served) CHECK(counts.compiled + counts.interpreted == 0);
  return is_served;
}

TEST_CASE("precompiled random programs match the interpreter, on any extents and memory") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  set_target("native");
  set_num_threads(3);
  const std::uint64_t first = first_seed(), count = program_count_or(WEFT_TEST_HAS_ASAN ? 20 : 60);

  std::map<std::uint64_t, Graphs> recorded;
  Graphs all;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    recorded[seed] = record([&] { static_cast<void>(varied_program(seed, variations_of(seed)[0]).run()); });
    all.insert(all.end(), recorded[seed].begin(), recorded[seed].end());
  }
  const Kernels kernels(all);

  std::map<std::string, std::uint64_t> served;
  const Stats counts = counted([&] {
    for (const auto& entry : recorded) {
      for (const Variation& variation : variations_of(entry.first)) {
        INFO(fmt::format("WEFT_TEST_SEED={} WEFT_TEST_PROGRAMS=1, {}", entry.first, variation.name));
        served[variation.name] += check_variation(varied_program(entry.first, variation), entry.second) ? 1 : 0;
      }
    }
  });
  CHECK(served["as recorded"] == count);
  if (count < 60) return;

  // Other extents change some programs' steps, but enough must stay for the comparison to mean something.
  CHECK(std::cmp_greater(counts.precompiled, count));
  for (const auto& entry : served) {
    INFO(entry.first);
    if (entry.first != "a new overlap") CHECK(entry.second >= count * 2 / 5);
  }
}

}  // namespace
}  // namespace weft::testing

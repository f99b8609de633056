// Profiling a whole process: its variables, the report at exit, and its memory in a long run.

#include <doctest/doctest.h>
#include <malloc.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <thread>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/support/allocation_counter.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

constexpr int line_of_increment = __LINE__ + 2;
void increment(Tensor<float>& x, int calls) {
  for (int call = 0; call < calls; ++call) x += 1;
}

void do_some_work() {
  Tensor<float> x = {0, 1};
  increment(x, 12345);
  CHECK(holds(x, {12345, 12346}));
}

const std::string row_of_some_work = fmt::format("\nprocess_test.cpp:{}  12345 ", line_of_increment);

CHILD_CASE("works") { do_some_work(); }

CHILD_CASE("works on a thread that ends") { std::thread(do_some_work).join(); }

CHILD_CASE("asks for a report and works") {
  set_profile_output("1");
  do_some_work();
}

TEST_CASE("WEFT_PROFILE=1 prints the report at exit") {
  CHECK(passes_in_child("works", "WEFT_PROFILE=1", row_of_some_work));
  CHECK(passes_in_child("works on a thread that ends", "WEFT_PROFILE=1", row_of_some_work));
  CHECK(passes_in_child("asks for a report and works", "WEFT_PROFILE=", row_of_some_work));
}

TEST_CASE("WEFT_PROFILE=0 prints nothing") {
  CHECK(passes_in_child("works", "WEFT_PROFILE=0"));
  CHECK_FALSE(passes_in_child("works", "WEFT_PROFILE=0", "weft profile"));
}

CHILD_CASE("rejects WEFT_PROFILE") { CHECK_ERROR(Error, do_some_work(), "WEFT_PROFILE", "out.txt", ".json", ".html"); }

CHILD_CASE("rejects WEFT_PERF") { CHECK_ERROR(Error, do_some_work(), "WEFT_PERF", "yes", "0 or 1"); }

TEST_CASE("a bad value names its variable") {
  CHECK(passes_in_child("rejects WEFT_PROFILE", "WEFT_PROFILE=out.txt"));
  CHECK(passes_in_child("rejects WEFT_PERF", "WEFT_PERF=yes"));

  const std::string before = profile_output();
  CHECK_ERROR(Error, set_profile_output("2"), "set_profile_output", "\"2\"");
  CHECK(profile_output() == before);
}

TEST_CASE("millions of calls make no allocation once warm") {
  constexpr int warming_calls = 100'000, calls = 2'000'000;
  Tensor x = zeros<float>({16});
  const Profiler profiler;
  increment(x, warming_calls);
  CHECK(allocations_made_by([&] { increment(x, calls); }) == 0);
  const Report report = profiler.report();
  REQUIRE(report.rows.size() == 1);
  CHECK(report.rows[0].calls == warming_calls + calls);
}

/// Always 0 under a sanitizer, which has its own heap.
std::int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

TEST_CASE("threads that come and go take no more memory, and their calls are kept") {
  constexpr int threads = 500;
  Tensor x = zeros<float>({16});
  const Profiler profiler;
  const auto come_and_go = [&] { std::thread([&] { increment(x, 1); }).join(); };
  come_and_go();
  const std::int64_t before = heap_bytes();
  for (int thread = 1; thread < threads; ++thread) come_and_go();
  // A span for each call, where a log for each thread would be over 10 kB.
  CHECK(heap_bytes() - before < threads * 1000);
  const Report report = profiler.report();
  REQUIRE(report.rows.size() == 1);
  CHECK(report.rows[0].calls == threads);
}

TEST_CASE("the rows beyond 1024 fall into one") {
  constexpr int most_rows = 1024, formulas = 1100;
  const SavedSettings saved;
  set_backend(Backend::interpreter);  // So that no time goes into compiling.
  const Tensor<float> x = {1, 2};
  const Profiler profiler;
  for (int number = 1; number <= formulas; ++number) {
    Lazy<float> formula = -x;
    for (int bits = number; bits > 0; bits /= 2)
      formula = bits % 2 == 0 ? Lazy<float>(formula + x) : Lazy<float>(formula * x);
    const Tensor values = formula;
  }

  const Report report = profiler.report();
  CHECK(report.rows.size() == most_rows + 1);
  const auto rest = std::ranges::find(report.rows, 0, &ProfileRow::line);
  REQUIRE(rest != report.rows.end());
  CHECK(rest->calls == formulas - most_rows);
  CHECK(rest->expression.find("no room") != std::string::npos);
}

}  // namespace
}  // namespace weft::testing

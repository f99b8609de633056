// The rows of a report. These tests assert values and counts, and never how long something took.

#include <doctest/doctest.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <complex>
#include <functional>
#include <optional>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "runtime/profile/counters.hpp"
#include "tests/frontend/io/scratch.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/skip.hpp"

namespace weft::testing {
namespace {

template <class Work>
Report report_of(Work work) {
  const Profiler profiler;
  work();
  return profiler.report();
}

ProfileRow only_row(const Report& report) {
  REQUIRE_MESSAGE(report.rows.size() == 1, report);
  return report.rows[0];
}

template <class Work>
ProfileRow row_of(Work work) {
  return only_row(report_of(work));
}

TEST_CASE("complex numbers are profiled, compiled and interpreted") {
  const SavedSettings saved;
  const Tensor x = ones({100'000});
  for (const Backend choice : {Backend::jit, Backend::interpreter}) {
    set_backend(choice);
    CHECK(row_of([&] { eval(exp(x * std::complex<double>(0, 1))); }).flops > 100'000);
  }
}

TEST_CASE("a summary keeps the brackets of a remainder") {
  const Tensor<int> a = {1, 2};
  const Profiler profiler;
  eval((a + 1) % (a * a));
  CHECK(profiler.report().rows.at(0).expression == "(a + k) % (a*a)");
}

TEST_CASE("a profiler sees nothing from before it started") {
  Tensor x = ones<float>({16});
  x += 1;
  const Report report = Profiler().report();
  CHECK(report.rows.empty());
  CHECK(report.advice.empty());
  CHECK_MENTIONS(to_string(report), "no kernel ran");
}

TEST_CASE("every way to evaluate reports the caller's line") {
  const Tensor x = ones<float>({16});
  Tensor a = x, b = x;
  const Function twice = compile([](const auto& v) { return 2 * v; }, spec<float>({-1}));
  const std::pair<int, std::function<void()>> ways[] = {
      {__LINE__, [&] { a = x + 1; }},
      {__LINE__, [&] { a.view() = x + 1; }},
      {__LINE__, [&] { const Tensor made = x + 1; }},
      {__LINE__, [&] { a += x; }},
      {__LINE__, [&] { a -= 1; }},
      {__LINE__, [&] { a *= x + 1; }},
      {__LINE__, [&] { a(slice(0, 8)) /= 2; }},
      {__LINE__, [&] { a = eval(x + 1); }},
      {__LINE__, [&] { static_cast<void>(eval(x + 1, x * 2)); }},
      {__LINE__, [&] { assign(into(a, b), x + 1, x * 2); }},
      {__LINE__, [&] { static_cast<void>(item(sum(x))); }},
      {__LINE__, [&] { static_cast<void>(twice(x)); }},
  };
  for (const auto& way : ways) {
    CAPTURE(way.first);
    const ProfileRow row = row_of(way.second);
    CHECK(row.file == std::string(__FILE__));
    CHECK(row.line == way.first);
    CHECK(row.calls == 1);
  }
}

TEST_CASE("lines that share a kernel have a row each, hottest first") {
  const Tensor x = ones<float>({16});
  Tensor out = x;
  const Profiler profiler;
  const int first_line = __LINE__ + 1;
  for (int call = 0; call < 10; ++call) out = x + 1;
  for (int call = 0; call < 1000; ++call) out = x + 1;
  for (int call = 0; call < 100; ++call) out = x + 1;

  std::vector<ProfileRow> rows = profiler.report().rows;
  REQUIRE(rows.size() == 3);
  CHECK(std::ranges::is_sorted(rows, std::greater(), &ProfileRow::total_seconds));
  std::ranges::sort(rows, {}, &ProfileRow::line);
  CHECK(rows[0].line == first_line);
  CHECK(rows[0].calls == 10);
  CHECK(rows[1].calls == 1000);
  CHECK(rows[2].calls == 100);
}

TEST_CASE("a triad has its expression and shapes, and exact bytes and flops") {
  const SavedSettings saved;
  const Tensor a = full({30, 100}, 1.0f), b = full({30, 100}, 2.0f), c = full({30, 100}, 3.0f);
  Tensor out = a;
  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    set_specialization(choice);
    const ProfileRow row = row_of([&] {
      for (int call = 0; call < 5; ++call) out = 2 * a + b * c;
    });
    CHECK(allclose(out, 8.0f));
    CHECK(row.expression == "k*a + b*c");
    CHECK(row.shapes == "float32 (30, 100), (30, 100), (30, 100) -> (30, 100)");
    CHECK(row.is_generic == (choice == Specialization::never));
    CHECK(row.calls == 5);
    CHECK(row.kernel == 0);
    CHECK(row.kernel_count == 1);
    CHECK(row.temporary_bytes == 0);
    CHECK(row.bytes == 4 * 3000 * sizeof(float));
    CHECK(row.flops == 3 * 3000);
    CHECK(row.gigabytes_per_second == doctest::Approx(1e-9 * row.bytes / row.median_seconds));
    CHECK(row.gigaflops == doctest::Approx(1e-9 * row.flops / row.median_seconds));
  }
}

TEST_CASE("memory that is read in several places counts once") {
  const Tensor a = ones<float>({1002}), grid = ones<float>({50, 20}), bias = ones<float>({20});
  Tensor<float> out;
  const ProfileRow stencil = row_of([&] { out = a(slice(_, -2)) + a(slice(1, -1)) + a(slice(2, _)); });
  CHECK(stencil.bytes == (1002 + 1000) * sizeof(float));
  CHECK(stencil.flops == 2 * 1000);
  CHECK(row_of([&] { out = grid + bias; }).bytes == (1000 + 20 + 1000) * sizeof(float));
}

TEST_CASE("an operand that is read in part counts that part") {
  const SavedSettings saved;
  const Tensor x = ones<float>({1'000'000}), table = ones<float>({1000, 50});
  const Tensor<std::int64_t> ids = {5, 900};
  Tensor<float> out;
  for (const Backend choice : {Backend::jit, Backend::interpreter}) {
    set_backend(choice);
    const auto bytes_of = [](const auto& work) {
      double bytes = 0;
      for (const ProfileRow& row : report_of(work).rows) bytes += row.bytes;
      return bytes;
    };
    // The check of the indices leaves a word in a temporary.
    const auto is_about = [&](double bytes, int floats) {
      const double least = floats * 4.0 + static_cast<double>(ids.nbytes());
      return bytes >= least && bytes <= least + 32;
    };
    CHECK(is_about(bytes_of([&] { out = sum(x(ids)); }), 2 + 1));
    CHECK(is_about(bytes_of([&] { out = (x * x + x)(ids); }), 2 + 2));
    CHECK(is_about(bytes_of([&] { out = table(ids); }), 100 + 100));
    CHECK(is_about(bytes_of([&] { out = transpose(table)(_, ids); }), 100 + 100));
    CHECK(bytes_of([&] { out = (table * 2)[7]; }) == (50 + 50) * 4);
    CHECK(bytes_of([&] { out = (x + 1)(slice(_, _, 1000)); }) == (1000 + 1000) * 4);
    CHECK(bytes_of([&] { eval(searchsorted(x, table(0, slice(2)))); }) == (2 * 20 + 2) * 4 + 2 * 8);

    Tensor target = table;
    CHECK(is_about(bytes_of([&] { target(ids) = 1.0f; }), 100));
    CHECK(is_about(bytes_of([&] { target = at(target, ids).add(1.0f); }), 100 + 100));
  }
}

TEST_CASE("a product has the shapes of its factors") {
  const auto shapes_of_product = [](const Shape& left, const Shape& right) {
    const Tensor a = ones<float>(left), b = ones<float>(right);
    return report_of([&] { eval(matmul(a, b)); }).rows.at(0).shapes;
  };
  CHECK(shapes_of_product({8, 256}, {256, 512}) == "float32 (8, 256), (256, 512) -> (8, 512)");
  CHECK(shapes_of_product({1, 20}, {20, 30}) == "float32 (1, 20), (20, 30) -> (1, 30)");
  CHECK(shapes_of_product({10, 20}, {20, 1}) == "float32 (10, 20), (20, 1) -> (10, 1)");
  CHECK(shapes_of_product({4, 10, 20}, {20, 30}) == "float32 (4, 10, 20), (20, 30) -> (4, 10, 30)");
  CHECK(shapes_of_product({4, 10, 20}, {4, 20, 30}) == "float32 (4, 10, 20), (4, 20, 30) -> (4, 10, 30)");
  const Tensor u = ones<float>({10}), v = ones<float>({20});
  CHECK(row_of([&] { eval(einsum("i,j->ij", u, v)); }).shapes == "float32 (10,), (20,) -> (10, 20)");
}

TEST_CASE("small calls of changing size have a range of shapes, and are bound by their overhead") {
  Tensor a = ones<float>({2000});
  const Tensor b = a;
  const Report report = report_of([&] {
    for (int k = 5; k < 2000; ++k) a(slice(k)) += 0.5f * b(slice(k));
  });
  const ProfileRow row = std::ranges::max(report.rows, {}, &ProfileRow::calls);
  CHECK(row.shapes == "float32 (6..1999,), (6..1999,) -> (6..1999,)");
  CHECK(name_of(row.bottleneck) == "call overhead");
  CHECK(report.advice.empty());
}

TEST_CASE("integer work has no flops") {
  Tensor counts = ones<int>({100});
  CHECK(row_of([&] { counts += 1; }).flops == 0);
}

TEST_CASE("an evaluation has a row for each kernel") {
  Tensor a = ones<float>({512, 512});
  const Explanation why = explain(into(a), transpose(a));
  REQUIRE(why.kernels == 2);
  const Report report = report_of([&] {
    for (int call = 0; call < 3; ++call) a = transpose(a);
  });
  REQUIRE(report.rows.size() == 2);
  CHECK(report.rows[0].kernel + report.rows[1].kernel == 1);
  CHECK(report.rows[0].line == report.rows[1].line);
  for (const ProfileRow& row : report.rows) {
    CHECK(row.kernel_count == 2);
    CHECK(row.calls == 3);
    CHECK(row.temporary_bytes == a.nbytes());
    CHECK(row.bytes == 2 * a.nbytes());
    CHECK((row.compile_seconds > 0) == (row.kernel == 0));
  }
  CHECK_MENTIONS(to_string(report), "kernel 2 of 2");
}

TEST_CASE("a row has the threads that its kernel used") {
  const SavedSettings saved;
  Tensor large = ones<float>({1 << 20}), small = ones<float>({16});
  for (const int threads : {1, 3}) {
    set_num_threads(threads);
    CHECK(row_of([&] { large += 1; }).threads == threads);
    CHECK(row_of([&] { small += 1; }).threads == 1);
  }
}

ProfileRow row_of_a_cosine() {
  const Tensor x = ones<float>({77});
  return row_of([&] { const Tensor y = cos(x); });
}

CHILD_CASE("compiles into the cache") { CHECK(row_of_a_cosine().origin == Origin::compiled); }

CHILD_CASE("loads from the cache") {
  const ProfileRow row = row_of_a_cosine();
  CHECK(row.origin == Origin::disk_cache);
  CHECK(row.compile_seconds > 0);
}

TEST_CASE("a row says where its kernel came from") {
  const SavedSettings saved;
  const ProfileRow first = row_of_a_cosine(), warm = row_of_a_cosine();
  CHECK(first.origin == Origin::compiled);
  CHECK(first.compile_seconds > 0);
  CHECK(warm.origin == Origin::compiled);
  CHECK(warm.compile_seconds == 0);

  const Scratch scratch;
  const std::string environment = fmt::format("WEFT_CACHE_DIR='{}'", (scratch / "cache").string());
  CHECK(passes_in_child("compiles into the cache", environment));
  CHECK(passes_in_child("loads from the cache", environment));

  set_backend(Backend::interpreter);
  const ProfileRow interpreted = row_of_a_cosine();
  CHECK(interpreted.origin == Origin::interpreted);
  CHECK(interpreted.compile_seconds == 0);
  CHECK(interpreted.bytes == first.bytes);
  CHECK(interpreted.flops == first.flops);
}

TEST_CASE("a row names its bottleneck, and reaches a share of that limit") {
  const SavedSettings saved;
  set_num_threads(1);
  Tensor tiny = ones<float>({4}), large = ones<float>({1 << 23}), medium = ones<float>({4096});
  const std::pair<Bottleneck, ProfileRow> cases[] = {
      {Bottleneck::overhead, row_of([&] { tiny += 1; })},
      {Bottleneck::memory, row_of([&] { large += 1; })},
      {Bottleneck::arithmetic, row_of([&] { medium = tanh(exp(sin(medium))); })},
  };
  for (const auto& [bottleneck, row] : cases) {
    CHECK(name_of(row.bottleneck) == name_of(bottleneck));
    CHECK(row.share_of_limit > 0);
    CHECK(row.share_of_limit <= 1);
  }
  CHECK(cases[0].second.memory_level == "L1");
  CHECK(cases[1].second.memory_level != "L1");
}

TEST_CASE("the limits are measured once, for each level of memory") {
  const MachineLimits& limits = machine_limits();
  CHECK(&limits == &machine_limits());
  REQUIRE(limits.levels.size() >= 2);
  CHECK(limits.levels.front().name == "L1");
  CHECK(limits.levels.back().name == "DRAM");
  for (const MachineLimits::Level& level : limits.levels) CHECK(level.gigabytes_per_second > 0);
  CHECK(limits.gigaflops > 0);
  CHECK(limits.call_seconds > 0);
}

TEST_CASE("profilers that overlap each count the calls of their own lives") {
  Tensor x = zeros<float>({16});
  const auto run = [&](int calls) {
    for (int call = 0; call < calls; ++call) x += 1;
  };
  std::optional<Profiler> first(std::in_place);
  run(1);
  const Profiler second;
  run(10);
  CHECK(only_row(first->report()).calls == 11);
  first.reset();
  run(100);
  CHECK(only_row(second.report()).calls == 110);
  CHECK(allclose(x, 111.0f));
}

TEST_CASE("the calls of many threads add up, even while reports are made") {
  constexpr int thread_count = 8, calls = 2000;
  const SavedSettings saved;
  set_specialization(Specialization::always);  // Otherwise a generic kernel may have a row too.
  const Profiler profiler;
  std::vector<std::thread> threads(thread_count);
  for (std::thread& thread : threads) {
    thread = std::thread([x = zeros<float>({24})]() mutable {
      for (int call = 0; call < calls; ++call) x += 1;
    });
  }
  for (std::thread& thread : threads) {
    CHECK(profiler.report().rows.size() <= 1);
    thread.join();
  }
  const ProfileRow row = only_row(profiler.report());
  CHECK(row.calls == thread_count * calls);
  CHECK(row.flops == 24);
}

TEST_CASE("the text has every column, and says why counters are missing") {
  Tensor x = ones<float>({16});
  Report report = report_of([&] { x += 1; });
  const std::string text = to_string(report);
  for (const char* part : {"line", "calls", "total", "median", "compile", "from", "threads", "temporaries", "GB/s",
                           "GFLOP/s", "bound by", "of limit", "a + k", "float32 (16,)", "call overhead", "DRAM"}) {
    CHECK_MENTIONS(text, part);
  }
  CHECK_MENTIONS(text, fmt::format("\nreport_test.cpp:{} ", only_row(report).line));
  std::ostringstream printed;
  printed << report;
  CHECK(printed.str() == text);

  report.counters_missing = "the reason";
  CHECK_MENTIONS(to_string(report), "No cycles, IPC or cache misses: the reason");
  report.counters_missing.clear();
  report.rows[0].cycles = 100;
  report.rows[0].instructions_per_cycle = 2.5;
  CHECK(to_string(report).find("No cycles") == std::string::npos);
  CHECK_MENTIONS(to_string(report), "100 cycles, 2.50 instructions a cycle");
}

TEST_CASE("a long kernel has cycles, unless the report says why not") {
  Tensor x = ones<float>({1 << 21});
  const Report report = report_of([&] { x += 1; });
  CHECK((only_row(report).cycles > 0) == report.counters_missing.empty());
}

// Software events take the same path as hardware ones, and virtual machines have them too.
TEST_CASE("a group of counters reads its events in order") {
  const profile::CounterGroup group(PERF_TYPE_SOFTWARE,
                                    {PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_DUMMY, PERF_COUNT_SW_CPU_CLOCK});
  const profile::Counts before = group.read();
  if (!group.why_missing().empty()) {
    CHECK(before == profile::Counts{});
    return skip_because(std::string(group.why_missing()));
  }
  const Tensor x = sqrt(ones<float>({1 << 20}));
  const profile::Counts after = group.read();
  CHECK(after[0] > before[0]);
  CHECK(after[1] == 0);
  CHECK(after[2] > before[2]);
}

TEST_CASE("a group of unknown counters says why, and reads zeros") {
  const profile::CounterGroup group(PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_TASK_CLOCK, 9999, 9999});
  CHECK_MENTIONS(group.why_missing(), "perf_event_open");
  CHECK(group.read() == profile::Counts{});
}

}  // namespace
}  // namespace weft::testing

// The trace and the page: of made-up snapshots, of real runs, and at exit.

#include <doctest/doctest.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "runtime/profile/escape.hpp"
#include "runtime/profile/snapshot.hpp"
#include "tests/frontend/io/scratch.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/settings.hpp"

using namespace weft;
using namespace weft::profile;
using namespace weft::testing;

namespace {

/// Evaluates `x * x + 1` at line 7 of a file with an odd name.
void evaluate_in_odd_file(Tensor<float>& x);

/// What follows each `marker`, up to a limit.
std::vector<std::string> after_each(const std::string& text, std::string_view marker) {
  std::vector<std::string> found;
  for (auto at = text.find(marker); at != std::string::npos; at = text.find(marker, at + 1))
    found.push_back(text.substr(at + marker.size(), 200));
  return found;
}

std::size_t count_of(const std::string& text, std::string_view part) { return after_each(text, part).size(); }

Snapshot made_up(int rows) {
  Snapshot snapshot;
  snapshot.report.limits.levels = {{"L1", 32768, 100, 400}, {"DRAM", 0, 10, 20}};
  snapshot.report.limits.threads = 4;
  snapshot.report.limits.gigaflops = 50;
  snapshot.report.limits.threaded_gigaflops = 200;
  for (int line = 1; line <= rows; ++line) {
    ProfileRow& row = snapshot.report.rows.emplace_back();
    row.file = "src/model.cpp";
    row.line = line;
    row.expression = "a < b";
    row.shapes = "(8,)";
    row.calls = 1;
    row.total_seconds = row.median_seconds = 1e-3;
    row.bytes = row.flops = 1e6;
    row.gigabytes_per_second = row.gigaflops = 1;
  }
  return snapshot;
}

}  // namespace

TEST_CASE("escaping keeps valid UTF-8 and replaces each byte of what is not") {
  CHECK(escape_json("a\"b\\c\n\x01<") == R"(a\"b\\c\u000a\u0001<)");
  CHECK(escape_html("<&>\"'\x01\n") == "&#60;&#38;&#62;&#34;&#39;&#9217;\n");
  for (const auto escape : {escape_json, escape_html}) {
    CHECK(escape("é€😀\xF4\x8F\xBF\xBF") == "é€😀\xF4\x8F\xBF\xBF");
    // A stray byte, a cut character, two overlong ones, a surrogate, and one beyond Unicode.
    for (const std::string bad : {"\xFF", "\xE2\x82", "\xC0\xBC", "\xE0\x80\xBC", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
      std::string replaced;
      for (std::size_t i = 0; i < bad.size(); ++i) replaced += "\uFFFD";
      CHECK(escape(bad) == replaced);
      CHECK(escape(bad + "x") == replaced + "x");
    }
  }
}

TEST_CASE("the trace has each span to the nanosecond, a name for each thread, and a note of what was dropped") {
  Snapshot snapshot = made_up(1);
  snapshot.spans = {{Span::Kind::Compile, getpid(), 0, 5, 1000},
                    {Span::Kind::Kernel, -1, 0, 86'400'000'000'001, 20},
                    {Span::Kind::Share, -2, 0, 86'400'000'000'002, 10}};
  CHECK(count_of(profile::to_trace(trace_events(snapshot, 1, "weft")), "dropped") == 0);
  snapshot.dropped_spans = 12345;
  const std::string trace = profile::to_trace(trace_events(snapshot, 1, "weft"));
  CHECK_MENTIONS(trace, R"("ts":0.005,"dur":1.000,"cat":"compile","name":"compile model.cpp:1 a < b")");
  CHECK_MENTIONS(trace, R"("tid":-1,"ts":86400000000.001,"dur":0.020,"cat":"kernel","name":"model.cpp:1 a < b")");
  CHECK_MENTIONS(trace, R"("tid":-2,"ts":86400000000.002,"dur":0.010,"cat":"share")");
  CHECK_MENTIONS(trace, R"x("file":"src/model.cpp","line":1,"shapes":"(8,)")x");
  CHECK_MENTIONS(trace, R"("args":{"name":"main"})");
  CHECK_MENTIONS(trace, R"("tid":-1,"name":"thread_name","args":{"name":"caller"})");
  CHECK_MENTIONS(trace, R"("tid":-2,"name":"thread_name","args":{"name":"worker"})");
  CHECK_MENTIONS(trace, "12345 earlier spans were dropped");
}

TEST_CASE("an empty profile has pictures too") {
  CHECK(profile::to_trace(profile::trace_events({}, 1, "weft")).ends_with("}}\n]}\n"));
  CHECK_MENTIONS(to_html({}), "No kernel ran");
}

TEST_CASE("the spans of each thread nest") {
  const SavedSettings saved;
  set_num_threads(3);
  const Profiler profiler;
  const auto work = [] {
    Tensor x = ones<float>({512, 1024});
    for (int i = 0; i < 10; ++i) x = sin(x) - mean(x);
  };
  std::jthread other(work);
  work();
  other.join();
  const Scratch scratch;
  profiler.save_trace(scratch / "trace.json");
  const std::string trace = contents_of(scratch / "trace.json");

  std::int64_t calls = 0;
  for (const ProfileRow& row : profiler.report().rows) calls += row.calls;
  CHECK(calls >= 20);
  CHECK(std::cmp_equal(count_of(trace, R"("cat":"kernel")"), calls));
  CHECK(count_of(trace, R"("cat":"compile")") >= 1);

  std::map<int, std::vector<long long>> open_ends;
  for (const std::string& event : after_each(trace, R"({"ph":"X",)")) {
    int thread = 0;
    double start = 0, duration = 0;
    // NOLINTNEXTLINE(cert-err34-c)
    REQUIRE(std::sscanf(event.c_str(), R"("pid":%*d,"tid":%d,"ts":%lf,"dur":%lf)", &thread, &start, &duration) == 3);
    std::vector<long long>& ends = open_ends[thread];
    while (!ends.empty() && ends.back() <= std::llround(1000 * start)) ends.pop_back();
    const long long end = std::llround(1000 * (start + duration));
    CHECK((ends.empty() || end <= ends.back()));
    ends.push_back(end);
  }
  CHECK(open_ends.size() >= 2);
  CHECK(count_of(trace, "thread_name") == open_ends.size());
}

TEST_CASE("the roofline has a point for each row with flops, under the roofs for its threads") {
  Snapshot snapshot = made_up(3);
  snapshot.report.rows[1].flops = snapshot.report.rows[1].gigaflops = 0;
  std::string page = to_html(snapshot);
  CHECK(count_of(page, "<circle") == 2);
  CHECK(count_of(page, "<svg") == 1);
  CHECK_MENTIONS(page, "DRAM 10 GB/s");
  CHECK_MENTIONS(page, "float 50 GFLOP/s");

  snapshot.report.rows[2].threads = 4;
  page = to_html(snapshot);
  CHECK(count_of(page, "<circle") == 2);
  CHECK_MENTIONS(page, "DRAM 20 GB/s");
  CHECK_MENTIONS(page, "float 200 GFLOP/s");
  CHECK_MENTIONS(page, R"(<a href="#k3"><title>model.cpp:3: a &#60; b</title><circle)");
  CHECK_MENTIONS(page, R"(<section id="k3">)");
}

TEST_CASE("the numbers of points that coincide do not overlap") {
  std::vector<std::pair<double, double>> spots;
  for (const std::string& number : after_each(to_html(made_up(100)), R"(class="number" )")) {
    double x = 0, y = 0;
    REQUIRE(std::sscanf(number.c_str(), R"(x="%lf" y="%lf")", &x, &y) == 2);  // NOLINT(cert-err34-c)
    for (const auto& [other_x, other_y] : spots) CHECK((std::abs(x - other_x) > 21 || std::abs(y - other_y) > 14));
    spots.emplace_back(x, y);
  }
  CHECK(spots.size() >= 8);
}

TEST_CASE("the page says what is missing") {
  Snapshot snapshot = made_up(4);
  snapshot.report.rows[0].origin = Origin::interpreted;
  snapshot.listings = {{"a <graph>", "", ""}, {"a graph", "", ""}, {}};
  snapshot.report.counters_missing = "not <allowed>";
  snapshot.report.advice = {{Advice::Topic::overlap, "src/model.cpp", 2, "use zeros<float>"}};
  const std::string page = to_html(snapshot);
  for (const char* part : {"it was interpreted", "they need the compiler", "too large to keep", "only the hottest",
                           "cache misses: not &#60;allowed&#62;", "<pre>a &#60;graph&#62;</pre>",
                           R"(<a href="#k2">model.cpp:2</a>: use zeros&#60;float&#62;)"})
    CHECK_MESSAGE(count_of(page, part) == 1, part);
}

TEST_CASE("a real page has the listings, needs no other file, and keeps an odd file name as text") {
  Tensor x = zeros<float>(1000);
  const Profiler profiler;
  evaluate_in_odd_file(x);
  const Scratch scratch;
  profiler.save_html(scratch / "page.html");
  profiler.save_trace(scratch / "trace.json");

  const std::string page = contents_of(scratch / "page.html");
  for (const char* part : {"<summary>Graph", "<summary>Loop nest", "<summary>Assembly", "mulps", "<circle"})
    CHECK_MESSAGE(count_of(page, part) > 0, part);
  for (const char* part : {"<script", "src=", "url(", "http", "<q>"}) CHECK_MESSAGE(count_of(page, part) == 0, part);
  CHECK(count_of(page, "href=") == count_of(page, "href=\"#k"));
  CHECK_MENTIONS(page, "café &#34;&#60;q&#62;&#34; \\.cpp:7");
  CHECK_MENTIONS(contents_of(scratch / "trace.json"), R"("name":"café \"<q>\" \\.cpp:7 )");
}

TEST_CASE("a profiler that cannot write throws, and keeps what it has") {
  Tensor x = zeros<float>(8);
  const Profiler profiler;
  evaluate_in_odd_file(x);
  const Scratch scratch;
  CHECK_THROWS_AS(profiler.save_trace(scratch / "missing/trace.json"), IoError);
  CHECK_THROWS_AS(profiler.save_html(scratch / "missing/page.html"), IoError);
  CHECK(profiler.report().rows.size() == 1);
}

CHILD_CASE("one evaluation") {
  Tensor x = zeros<float>(8);
  evaluate_in_odd_file(x);
  CHECK(x(0) == 1);
}

TEST_CASE("WEFT_PROFILE writes the trace or the page at exit") {
  const Scratch scratch;
  CHECK(passes_in_child("one evaluation", "WEFT_PROFILE=" + (scratch / "trace.json").string()));
  const std::string trace = contents_of(scratch / "trace.json");
  CHECK(count_of(trace, R"("cat":"compile")") == 1);
  CHECK(count_of(trace, R"("cat":"kernel")") == 1);
  CHECK(passes_in_child("one evaluation", "WEFT_PROFILE=" + (scratch / "page.html").string()));
  CHECK_MENTIONS(contents_of(scratch / "page.html"), "<summary>Assembly");
}

TEST_CASE("an unwritable WEFT_PROFILE gets a message and the report, and the program still succeeds") {
  const Scratch scratch;
  for (const char* name : {"missing/trace.json", "missing/page.html"}) {
    const std::string environment = "WEFT_PROFILE=" + (scratch / name).string();
    CHECK(passes_in_child("one evaluation", environment, name));
    CHECK(passes_in_child("one evaluation", environment, "here is the report instead\nweft profile: "));
  }
}

namespace {
void evaluate_in_odd_file(Tensor<float>& x) {
#line 7 "folder/café \"<q>\" \\.cpp"
  x = x * x + 1;
}
}  // namespace

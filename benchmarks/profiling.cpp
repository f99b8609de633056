// What the profiler costs, switched off and on, and whether its times are right.

#include <algorithm>
#include <chrono>
#include <cmath>

#include <benchmark/benchmark.h>
#include <weft/weft.hpp>

namespace bench {
namespace {

using namespace weft;

struct Triad {
  explicit Triad(const Shape& shape) : a(full(shape, 1.0f)), b(full(shape, 2.0f)), c(full(shape, 3.0f)) { run(); }
  void run() { out = 2 * a + b * c; }
  [[nodiscard]] bool is_right() const { return allclose(out, 8.0f); }

  Tensor<float> a, b, c, out;
};

struct Softmax {
  explicit Softmax(const Shape& shape) : x(ones<float>(shape)) { run(); }
  void run() {
    const auto e = exp(x - max(x, -1, keepdims));
    out = e / sum(e, -1, keepdims);
  }
  [[nodiscard]] bool is_right() const { return allclose(out, 1.0f / static_cast<float>(x.shape(1))); }

  Tensor<float> x, out;
};

/// Of a call in the quickest of many batches, which is steady enough to show a nanosecond.
[[gnu::noinline]] double least_seconds(Triad& triad) {
  constexpr int batches = 1000, calls = 1000;
  double least = INFINITY;
  for (int batch = 0; batch < batches; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) triad.run();
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return least / calls;
}

struct BeforeAndAfter {
  double before, after;
};

/// A call's seconds before the process has had any Profiler, and after one has come and gone. That can be measured only
/// once, and benchmarks run in any order, so each one here calls this first.
BeforeAndAfter around_first_profiler() {
  static const BeforeAndAfter seconds = [] {
    Triad triad(Shape{16});
    const double before = least_seconds(triad);
    {
      const Profiler profiler;
      triad.run();
    }
    return BeforeAndAfter{before, least_seconds(triad)};
  }();
  return seconds;
}

void profiler_off(benchmark::State& state) {
  const auto [before, after] = around_first_profiler();
  Triad triad(Shape{16});
  for ([[maybe_unused]] auto iteration : state) triad.run();
  state.counters["seconds_before"] = before;
  state.counters["seconds_after"] = after;
  if (!profile_output().empty()) state.SkipWithError("WEFT_PROFILE is set, so the profiler is not off");
  if (!triad.is_right()) state.SkipWithError("the result is wrong");
}

template <class Work>
void time_profiled(benchmark::State& state, const Shape& shape) {
  around_first_profiler();
  // After other benchmarks' shapes it could start on a generic plan, and get a second row when that is replaced.
  const Specialization earlier = specialization();
  set_specialization(Specialization::always);
  Work work(shape);
  const Profiler profiler;
  for ([[maybe_unused]] auto iteration : state) work.run();
  set_specialization(earlier);

  const Report report = profiler.report();
  if (report.rows.size() != 1 || report.rows[0].calls != state.iterations()) {
    state.SkipWithError("the profile is not one row with every call");
    return;
  }
  state.counters["profiled_seconds"] = report.rows[0].median_seconds;
  if (!work.is_right()) state.SkipWithError("the result is wrong");
}

void profiler_on(benchmark::State& state) { time_profiled<Triad>(state, {16}); }
void profiler_triad(benchmark::State& state) { time_profiled<Triad>(state, {1 << 23}); }
void profiler_softmax(benchmark::State& state) { time_profiled<Softmax>(state, {4096, 1024}); }

BENCHMARK(profiler_off)->UseRealTime();
BENCHMARK(profiler_on)->UseRealTime();
BENCHMARK(profiler_triad)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(profiler_softmax)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace bench

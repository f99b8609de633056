// What weft costs besides its kernels: a warm call, compiling, and the profiler. overheads.py has the targets.

#include <cmath>

#include <weft/weft.hpp>

#include "benchmarks/program/measure.hpp"
#include "benchmarks/workloads/activations.hpp"
#include "tests/support/allocation_counter.hpp"

namespace bench {
namespace {

using namespace weft;

void require(bool is_true, const char* otherwise) {
  if (!is_true) throw Error(otherwise);
}

struct Triad {
  explicit Triad(const Shape& shape)
      : a(full(shape, 1.0f)), b(full(shape, 2.0f)), c(full(shape, 3.0f)), out(zeros<float>(shape)) {}
  void run() { out = 2 * a + b * c; }
  void check() const { require(allclose(out, 8.0f), "the result is wrong"); }

  Tensor<float> a, b, c, out;
};

struct Softmax {
  explicit Softmax(const Shape& shape) : x(ones<float>(shape)), out(zeros<float>(shape)) {}
  void run() { out = row_softmax(x); }
  void check() const { require(allclose(out, 1.0f / static_cast<float>(x.shape(1))), "the result is wrong"); }

  Tensor<float> x, out;
};

Figures warm_call(double budget) {
  set_num_threads(1);
  Triad triad(Shape{16});
  triad.run();
  const auto call = [&] { triad.run(); };
  const double seconds = median_seconds(call, budget);
  constexpr int calls = 10'000;
  const std::int64_t allocations = testing::allocations_made_by([&] { seconds_of(call, calls); });
  triad.check();
  return Figures().number("seconds", seconds).number("allocations", static_cast<double>(allocations) / calls);
}

/// The first evaluation on a shape that it has not met. The data is small enough that nearly all of that is compiling.
template <class Work>
Figures compiling(double /*budget*/) {
  static std::int64_t rows = 32;
  constexpr int shapes = 5;
  set_specialization(Specialization::always);
  Work(Shape{++rows, 1024}).run();  // Starts the JIT.
  double seconds = 0;
  for (int i = 0; i < shapes; ++i) {
    Work work(Shape{++rows, 1024});
    const std::int64_t before = stats().compiled;
    seconds += seconds_of([&] { work.run(); }) / shapes;
    require(stats().compiled == before + 1, "a new shape did not compile exactly one plan");
    if (i == shapes - 1) work.check();
  }
  return Figures().number("seconds", seconds);
}

/// Of a call in the quickest of many batches, which is steady enough to show a nanosecond.
[[gnu::noinline]] double least_seconds(Triad& triad) {
  double least = INFINITY;
  for (int batch = 0; batch < 1000; ++batch) least = std::min(least, seconds_of([&] { triad.run(); }, 1000));
  return least;
}

/// A call's seconds before the process has had any Profiler, and after one has come and gone. That can be measured only
/// once, and probes run in any order, so each one with a profiler calls this first.
Figures around_first_profiler() {
  static const Figures figures = [] {
    Triad triad(Shape{16});
    const double before = least_seconds(triad);
    {
      const Profiler profiler;
      triad.run();
    }
    return Figures().number("seconds_before", before).number("seconds_after", least_seconds(triad));
  }();
  return figures;
}

Figures profiler_off(double budget) {
  require(profile_output().empty(), "WEFT_PROFILE is set, so the profiler is not off");
  Figures figures = around_first_profiler();
  Triad triad(Shape{16});
  figures.number("seconds", median_seconds([&] { triad.run(); }, budget));
  triad.check();
  return figures;
}

template <class Work, std::int64_t... extents>
Figures profiled(double budget) {
  around_first_profiler();
  // After other shapes it could start on a generic plan, and get a second row when that is replaced.
  set_specialization(Specialization::always);
  Work work(Shape{extents...});
  work.run();
  const Profiler profiler;
  std::int64_t calls = 0;
  const double seconds = median_seconds([&] { work.run(), ++calls; }, budget);
  const Report report = profiler.report();
  require(report.rows.size() == 1 && report.rows[0].calls == calls, "the profile is not one row with every call");
  work.check();
  return Figures().number("seconds", seconds).number("profiled_seconds", report.rows[0].median_seconds);
}

const Probes registered = {
    {"warm_call", warm_call},
    {"compile_elementwise", compiling<Triad>},
    {"compile_softmax", compiling<Softmax>},
    {"profiler_off", profiler_off},
    {"profiler_on", profiled<Triad, 16>},
    {"profiler_triad", profiled<Triad, 1 << 23>},
    {"profiler_softmax", profiled<Softmax, 4096, 1024>},
};

}  // namespace
}  // namespace bench

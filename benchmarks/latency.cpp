// What weft costs besides its kernels: a warm call, and compiling.

#include <cstdint>

#include <benchmark/benchmark.h>
#include <weft/weft.hpp>

#include "tests/support/allocation_counter.hpp"

namespace bench {
namespace {

using namespace weft;

void warm_call(benchmark::State& state) {
  const int threads = num_threads();
  set_num_threads(1);
  const Tensor a = full({16}, 1.0f), b = full({16}, 2.0f), c = full({16}, 3.0f);
  Tensor out = zeros<float>({16});
  const auto call = [&] { out = 2 * a + b * c; };
  call();

  const auto allocations = static_cast<double>(testing::allocations_made_by([&] {
    for ([[maybe_unused]] auto iteration : state) call();
  }));

  state.counters["allocations"] = benchmark::Counter(allocations, benchmark::Counter::kAvgIterations);
  if (!allclose(out, 8.0f)) state.SkipWithError("the result is wrong");
  set_num_threads(threads);
}

/// Times the first evaluation of `formula` on a shape that it has not met. The data is small enough that nearly all of
/// that is compiling. Given ones, `formula` should give `expected` everywhere.
template <class Formula>
void time_compiling(benchmark::State& state, const Formula& formula, float expected) {
  static std::int64_t rows = 32;
  Tensor<float> a, b, c, out;
  const auto take_new_shape = [&] {
    ++rows;
    for (Tensor<float>* tensor : {&a, &b, &c, &out}) *tensor = ones<float>({rows, 1024});
  };
  const Specialization setting = specialization();
  set_specialization(Specialization::always);
  take_new_shape();
  out = formula(a, b, c);  // Starts the JIT.

  std::int64_t compiled = 0;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    take_new_shape();
    const std::int64_t before = stats().compiled;
    state.ResumeTiming();
    out = formula(a, b, c);
    compiled += stats().compiled - before;
  }

  set_specialization(setting);
  if (compiled != state.iterations()) state.SkipWithError("a new shape did not compile exactly one plan");
  if (!allclose(out, expected)) state.SkipWithError("the result is wrong");
}

void compile_elementwise(benchmark::State& state) {
  time_compiling(state, [](const auto& a, const auto& b, const auto& c) { return 2 * a + b * c; }, 3);
}

void compile_softmax(benchmark::State& state) {
  const auto formula = [](const auto& x, const auto&... /*unused*/) {
    const auto e = exp(x - max(x, -1, keepdims));
    return e / sum(e, -1, keepdims);
  };
  time_compiling(state, formula, 1.0f / 1024);
}

BENCHMARK(warm_call)->UseRealTime();
BENCHMARK(compile_elementwise)->UseRealTime()->Iterations(5)->Unit(benchmark::kMillisecond);
BENCHMARK(compile_softmax)->UseRealTime()->Iterations(5)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace bench

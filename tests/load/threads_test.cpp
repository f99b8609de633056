// Everything at once, on sixteen threads and shared operands. This program is also built with ThreadSanitizer.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/frontend/io/scratch.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/soak.hpp"

namespace weft::testing {
namespace {

constexpr int thread_count = 16;
constexpr int rows = 384, columns = 512;  // Enough for a kernel to use several threads.

/// All values are small integers, so every sum is exact in any order.
struct Shared {
  Shared() { weights.set_requires_grad(true); }

  const Tensor<double> matrix = tabulate<double>({rows, columns}, [](std::int64_t i) { return i % columns; });
  const Tensor<double> vector = {1, 2, 3};
  const Lazy<double> row_sums = sum(matrix + 1, 1);
  const Function affine = compile([](const auto& x) { return 2 * x + 1; }, spec<double>({-1}));
  const std::string oldest_target = available_targets().front();
  Tensor<double> weights = {1, 2, 3};
  std::atomic<int> backward_count = 0;
};

void evaluate_on_workers(Shared& shared, int /*turn*/) {
  CHECK(holds(shared.row_sums, full({rows}, columns * (columns + 1) / 2.0)));
}

void repeat_a_warm_call(Shared& shared, int turn) {
  Tensor total = zeros({3});
  for (int call = 0; call < 3; ++call) total += turn * shared.vector;
  CHECK(holds(total, {3.0 * turn, 6.0 * turn, 9.0 * turn}));
}

void meet_a_new_shape(Shared& shared, int turn) {
  const int length = 2 + turn % (columns - 2);
  CHECK(item(sum(shared.matrix(turn % rows, slice(length)))) == length * (length - 1) / 2);
}

void meet_a_new_expression(Shared& shared, int turn) {
  Lazy<double> formula = shared.vector;
  double factor = 1;
  for (int bits = turn % 64 + 1; bits > 0; bits /= 2) {
    formula = bits % 2 == 0 ? Lazy<double>(formula + shared.vector) : Lazy<double>(-formula);
    factor = bits % 2 == 0 ? factor + 1 : -factor;
  }
  CHECK(holds(formula, {factor, 2 * factor, 3 * factor}));
}

void call_a_function(Shared& shared, int /*turn*/) {
  CHECK(holds(shared.affine(shared.vector).as<double>(), {3, 5, 7}));
}

void run_routines(Shared& shared, int turn) {
  const Tensor sorted = sort(shared.matrix(slice(64), _), 1, descending);
  CHECK(sorted(turn % 64, 1) == columns - 2);
  const Tensor<std::int64_t> beyond = {0, 3};
  CHECK_ERROR(IndexError, eval(shared.vector(beyond)), "3");
}

void take_gradients(Shared& shared, int /*turn*/) {
  CHECK(holds(grad(sum(shared.vector * shared.vector), shared.vector), {2, 4, 6}));
  const Tensor square = shared.weights * shared.weights;
  backward(sum(square));
  ++shared.backward_count;
}

void profile(Shared& shared, int turn) {
  const Profiler profiler;
  const int line = __LINE__ + 1;
  const Tensor doubled = shared.vector * 2;
  const Report report = profiler.report();
  CHECK(std::ranges::count(report.rows, line, &ProfileRow::line) > 0);
  if (turn % 4 == 0) CHECK_FALSE(explain(doubled + 1).assembly().empty());
}

void change_settings(Shared& shared, int turn) {
  set_num_threads(1 + turn % 4);
  set_specialization(static_cast<Specialization>(turn % 3));
  set_code_cache_limit(turn % 5 * (16 << 10));
  set_target(turn % 7 == 0 ? shared.oldest_target : "native");
  release_pooled_memory();
  CHECK(num_threads() >= 1);
}

constexpr std::array activities = {evaluate_on_workers, repeat_a_warm_call, meet_a_new_shape, meet_a_new_expression,
                                   call_a_function,     run_routines,       take_gradients,   profile,
                                   change_settings};

template <class Work>
void on_all_threads(Work work) {
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int thread = 0; thread < thread_count; ++thread) threads.emplace_back(work, thread);
}

TEST_CASE("sixteen threads evaluate, compile, evict, profile and differentiate at once") {
  const SavedSettings saved;
  const Scratch scratch;
  set_backend(Backend::jit);
  set_cache_dir((scratch / "cache").string());
  set_code_cache_limit(32 << 10);
  const Stats before = stats();
  Shared shared;
  const int turns = (is_soak() ? 100 : 2) * static_cast<int>(activities.size());

  // The threads end and start again halfway, and hand on their logs and blocks.
  for (const int first : {0, turns / 2}) {
    on_all_threads([&](int thread) {
      for (int turn = first; turn < first + turns / 2; ++turn)
        activities[static_cast<std::size_t>(thread + turn) % activities.size()](shared, thread * turns + turn);
    });
  }
  set_cache_dir("off");

  const double count = shared.backward_count;
  CHECK(holds(shared.weights.grad(), {2 * count, 4 * count, 6 * count}));
  const Stats after = stats();
  CHECK(after.loaded > before.loaded);  // So plans were evicted, and came back from the disk.
  if (!is_soak()) return;
  fmt::print("{} threads, {} turns each: {} plans compiled, {} loaded again\n", thread_count, turns,
             after.compiled - before.compiled, after.loaded - before.loaded);
}

TEST_CASE("they race to the first use of shared tensors, as the backend changes") {
  const SavedSettings saved;
  std::vector<Tensor<int>> tensors(is_soak() ? 2000 : 40);
  for (Tensor<int>& tensor : tensors) tensor = empty<int>({thread_count, 5});
  const Tensor steps = counting({5});
  std::barrier together(thread_count);
  on_all_threads([&](int thread) {
    for (int turn = 0; Tensor<int> & tensor : tensors) {
      together.arrive_and_wait();
      if (++turn % thread_count == thread) set_backend(turn % 2 == 0 ? Backend::jit : Backend::interpreter);
      tensor[thread] = steps + 5 * thread;
    }
  });
  for (const Tensor<int>& tensor : tensors) CHECK(holds(tensor, counting({thread_count, 5})));
}

TEST_CASE("they share the workers, between calls that throw") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  set_num_threads(4);
  constexpr std::int64_t size = 1 << 19;
  const Tensor values = counting<std::int64_t>({size});
  Tensor bad_indices = values;
  bad_indices(-1) = size;
  on_all_threads([&](int thread) {
    for (int turn = 0; turn < (is_soak() ? 100 : 2); ++turn) {
      CHECK(item(sum(full({size}, thread) + values)) == size * thread + size * (size - 1) / 2);
      CHECK_ERROR(IndexError, eval(values(bad_indices)), "524288");
    }
  });
}

}  // namespace
}  // namespace weft::testing

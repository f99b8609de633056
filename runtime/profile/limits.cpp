// Measures the machine with plain loops, so that it works without the compiler too.

#include <unistd.h>

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstring>
#include <exception>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include <weft/creation.hpp>
#include <weft/operators.hpp>
#include <weft/profiler.hpp>

#include "core/process/lifetime.hpp"
#include "core/process/target.hpp"
#include "core/storage/memory.hpp"
#include "runtime/plan/signature.hpp"
#include "runtime/profile/peak_loops.hpp"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// Billions a second, in the best of a few rounds. `work(thread)` returns how much it did. The threads are new ones, as
/// this may run during exit.
double best_rate(int threads, const std::function<double(int)>& work) {
  constexpr int rounds = 5;
  constexpr double round_seconds = 0.002;
  std::vector<double> amounts(static_cast<std::size_t>(threads));
  double best = 0;
  Clock::time_point start;
  std::barrier starting(threads, [&]() noexcept { start = Clock::now(); });
  std::barrier ending(threads, [&]() noexcept {
    double total = 0;
    for (const double amount : amounts) total += amount;
    best = std::max(best, total / seconds_since(start) / 1e9);
  });
  const auto take_part = [&](int thread) {
    for (int round = 0; round < rounds; ++round) {
      starting.arrive_and_wait();
      double amount = 0;
      while (amount == 0 || seconds_since(start) < round_seconds) amount += work(thread);
      amounts[static_cast<std::size_t>(thread)] = amount;
      ending.arrive_and_wait();
    }
  };
  {
    std::vector<std::jthread> others;
    try {
      for (int thread = 1; thread < threads; ++thread) others.emplace_back(take_part, thread);
    } catch (const std::exception&) {
      // Those that did start would wait for the rest for ever. The figure is then for fewer threads.
      for (auto missing = threads - 1 - std::ssize(others); missing > 0; --missing) {
        starting.arrive_and_drop();
        ending.arrive_and_drop();
      }
    }
    take_part(0);
  }
  return best;
}

/// The better of reading alone, and of reading two streams while writing a third.
double bandwidth(const profile::PeakLoops& loops, std::byte* memory, std::size_t bytes_each, int threads,
                 bool streams) {
  constexpr std::size_t least_per_call = std::size_t{1} << 20;
  const std::size_t third = bytes_each / 3 / 1024 * 1024;
  const std::size_t repeats = std::max<std::size_t>(least_per_call / bytes_each, 1);
  double best = 0;
  for (const auto loop : {loops.read, streams ? loops.add_streaming : loops.add}) {
    best = std::max(best, best_rate(threads, [&](int thread) {
                      std::byte* const own = memory + static_cast<std::size_t>(thread) * 3 * third;
                      for (std::size_t i = 0; i < repeats; ++i) loop(own, own + third, own + 2 * third, third);
                      return static_cast<double>(3 * third * repeats);
                    }));
  }
  return best;
}

std::vector<MachineLimits::Level> measure_levels(const profile::PeakLoops& loops, int threads) {
  const runtime::Target cpu = runtime::native_target();
  const std::int64_t l1_bytes = std::max(sysconf(_SC_LEVEL1_DCACHE_SIZE), 32L << 10);
  std::vector<MachineLimits::Level> levels = {
      {"L1", l1_bytes}, {"L2", cpu.l2_bytes}, {"L3", cpu.l3_bytes}, {"DRAM", 0}};
  const auto dram_bytes = static_cast<std::size_t>(std::max(6 * cpu.l3_bytes, 4 * cpu.l2_bytes * threads));
  const runtime::Block memory(dram_bytes);
  std::memset(memory.data(), 0, memory.size());
  for (MachineLimits::Level& level : levels) {
    const auto measure = [&](int count) {
      const auto half = static_cast<std::size_t>(level.bytes / 2);
      const auto parts = static_cast<std::size_t>(count);
      const std::size_t each = level.name == "DRAM" ? dram_bytes / parts
                               : level.name == "L3"
                                   ? std::max(half / 2 / parts, static_cast<std::size_t>(2 * cpu.l2_bytes))
                                   : half;
      return bandwidth(loops, memory.data(), each, count, level.name == "DRAM");
    };
    level.gigabytes_per_second = measure(1);
    level.threaded_gigabytes_per_second = std::max(threads > 1 ? measure(threads) : 0, level.gigabytes_per_second);
  }
  return levels;
}

/// Flattening a small expression, which is most of what a call does before its kernel.
double measure_call_seconds() {
  constexpr int calls = 1000;
  const Tensor a = zeros<float>(1);
  const Tensor out = zeros<float>(1);
  const auto sum = a + a;
  const detail::Argument source = sum;
  const runtime::Store store{&source, node_of(out).get()};
  runtime::FlatCall call;
  return 1e-9 / best_rate(1, [&](int) {
           for (int i = 0; i < calls; ++i) call.flatten({&store, 1});
           return calls;
         });
}

MachineLimits measure() {
  const profile::PeakLoops loops = profile::peak_loops();
  MachineLimits limits;
  limits.threads = runtime::available_cpus();
  limits.levels = measure_levels(loops, limits.threads);
  const auto rate = [](int threads, double (*loop)()) { return best_rate(threads, [loop](int) { return loop(); }); };
  limits.gigaflops = rate(1, loops.multiply_add);
  limits.threaded_gigaflops = std::max(rate(limits.threads, loops.multiply_add), limits.gigaflops);
  limits.gigaops = rate(1, loops.mixed);
  limits.threaded_gigaops = std::max(rate(limits.threads, loops.mixed), limits.gigaops);
  limits.call_seconds = measure_call_seconds();
  return limits;
}

}  // namespace

const MachineLimits& machine_limits() {
  const auto held = lock(runtime::Lock::Limits);
  auto& limits = runtime::immortal<std::optional<MachineLimits>>();
  if (!limits) limits = measure();
  return *limits;
}

}  // namespace weft

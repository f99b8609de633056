// Registers every workload in every library, as WORKLOAD/LIBRARY, and with each kind of weft's kernels, as
// WORKLOAD/VARIANT. report.py runs this program and makes the table.

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>
#include <weft/settings.hpp>

#include "benchmarks/problems.hpp"
#include "benchmarks/variants.hpp"

namespace bench {
namespace {

/// One cell of the table. Nothing is made until it runs, so a filtered run pays only for what it times.
struct Entry {
  Workload workload;
  std::shared_ptr<std::optional<Problem>> shared_problem;
  std::shared_ptr<const Library> library;
  Variant variant;
  Kernel kernel = {};
  std::uint64_t digest = 0;
  std::string fault = {};

  void measure(benchmark::State& state) {
    std::optional<Problem>& problem = *shared_problem;
    if (!problem) problem = workload.make();
    const VariantScope scope(variant);
    if (!kernel.run) {
      kernel = problem->prepare(*library);
      fault = problem->check(kernel);
      digest = problem->digest();
    }
    if (!fault.empty()) {
      state.SkipWithError(fault.c_str());
      return;
    }

    // The idle workers of OpenMP and oneTBB spin for some milliseconds. Let the last benchmark's fall asleep, then
    // wake this one's and fill the caches.
    std::this_thread::sleep_for(std::chrono::milliseconds(40));
    const auto warm = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
    while (std::chrono::steady_clock::now() < warm) kernel.run();

    for ([[maybe_unused]] auto iteration : state) kernel.run();

    if (const std::string mix_up = scope.fault(); !mix_up.empty()) state.SkipWithError(mix_up.c_str());
    state.counters["digest"] = static_cast<double>(digest);
    for (const auto& [name, value] : kernel.counters) state.counters[name] = static_cast<double>(value);
    state.counters["input_bytes"] = static_cast<double>(problem->input_bytes);
  }
};

void register_workloads() {
  std::vector<std::pair<Variant, std::shared_ptr<const Library>>> contestants;
  for (const Variant& variant : weft_variants) contestants.emplace_back(variant, make_weft());
  contestants.emplace_back(Variant{"eigen"}, make_eigen());
  contestants.emplace_back(Variant{"xtensor"}, make_xtensor());
  contestants.emplace_back(Variant{"hand"}, make_hand_loops(weft::num_threads()));
  for (const Workload& workload : workloads()) {
    const auto problem = std::make_shared<std::optional<Problem>>();
    for (const auto& [variant, library] : contestants) {
      const auto measure = [entry = std::make_shared<Entry>(Entry{workload, problem, library, variant})](
                               benchmark::State& state) { entry->measure(state); };
      benchmark::RegisterBenchmark((std::string(workload.name) + "/" + variant.name).c_str(), measure)
          ->UseRealTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  bench::register_workloads();
  benchmark::AddCustomContext("weft_threads", std::to_string(weft::num_threads()));
  benchmark::AddCustomContext("weft_target", weft::target());
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}

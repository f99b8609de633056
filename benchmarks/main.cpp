// Registers every workload in every library, as WORKLOAD/LIBRARY. report.py runs this program and makes the table.

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include <benchmark/benchmark.h>
#include <weft/settings.hpp>

#include "benchmarks/problems.hpp"

namespace bench {
namespace {

/// One cell of the table. Nothing is made until it runs, so a filtered run pays only for what it times.
struct Entry {
  Workload workload;
  std::shared_ptr<std::optional<Problem>> shared_problem;
  std::shared_ptr<const Library> library;
  Kernel kernel = {};
  std::string fault = {};

  void measure(benchmark::State& state) {
    std::optional<Problem>& problem = *shared_problem;
    if (!problem) problem = workload.make();
    if (!kernel.run) {
      kernel = problem->prepare(*library);
      fault = problem->check(kernel);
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

    for (const auto& [name, value] : kernel.counters) state.counters[name] = static_cast<double>(value);
    state.counters["input_bytes"] = static_cast<double>(problem->input_bytes);
  }
};

void register_workloads() {
  const std::pair<std::string, std::shared_ptr<const Library>> libraries[] = {
      {"weft", make_weft()},
      {"eigen", make_eigen()},
      {"xtensor", make_xtensor()},
      {"hand", make_hand_loops(weft::num_threads())},
  };
  for (const Workload& workload : workloads()) {
    const auto problem = std::make_shared<std::optional<Problem>>();
    for (const auto& [name, library] : libraries) {
      const auto measure = [entry = std::make_shared<Entry>(Entry{workload, problem, library})](
                               benchmark::State& state) { entry->measure(state); };
      benchmark::RegisterBenchmark((workload.name + ("/" + name)).c_str(), measure)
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

// The benchmarks' workloads on the simulator: their values when small, and at full size how they use a GPU.

#include <cstdlib>
#include <fstream>

#include "tests/frontend/io/scratch.hpp"
#include "tests/runtime/gpu/simulator/simulator.hpp"
#include "tests/runtime/gpu/support.hpp"
#include "tests/support/workloads.hpp"

namespace weft::testing {
namespace {

TEST_CASE("small workloads give the CPU's results") {
  for (const Workload& workload : workloads()) {
    INFO(workload.name);
    bench::Arrays on_cpu, on_gpu;
    for (const Input& input : workload.inputs) {
      const Tensor values = sample<double>(shape_of(input, true), on_cpu.size()) / 5 + 0.5;
      on_cpu.emplace_back(astype(is_float(input.dtype) ? Lazy<double>(values) : floor(3 * values), input.dtype));
      on_gpu.push_back(on_cpu.back().to(gpu));
    }
    const bench::Arrays expected = bench::job_of(workload.name, on_cpu).results();
    const bench::Arrays actual = bench::job_of(workload.name, on_gpu).results();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      CHECK(actual[i].device() == gpu);
      CHECK(is_near(astype<double>(actual[i].to(cpu)), astype<double>(expected[i]), 1e-6));
    }
  }
}

/// What ptxas says of the PTX, or nothing if it is not installed.
std::string assemble(const std::string& ptx) {
  if (std::string_view(WEFT_PTXAS).empty()) return "";
  const Scratch folder;
  std::ofstream(folder / "k.ptx") << ptx;
  const std::string command =
      fmt::format("cd '{}' && '{}' -arch=sm_90 --warn-on-spills --warn-on-local-memory-usage -Werror k.ptx >log 2>&1",
                  (folder / ".").string(), WEFT_PTXAS);
  return std::system(command.c_str()) == 0 ? "" : "ptxas: " + contents_of(folder / "log");  // NOLINT(cert-env33-c)
}

/// Checks the launches that move a tenth of the bytes or more.
void check_launches(const Workload& workload, const std::vector<simulator::LaunchRecord>& launches) {
  const auto traffic_of = [](const simulator::LaunchRecord& launch) {
    return launch.moved_bytes * launch.blocks / launch.simulated_blocks;
  };
  std::int64_t total = 0;
  for (const simulator::LaunchRecord& launch : launches) total += traffic_of(launch);
  REQUIRE(total > 0);
  for (const simulator::LaunchRecord& launch : launches) {
    if (10 * traffic_of(launch) < total) continue;
    CHECK(static_cast<double>(launch.wanted_bytes) >= workload.efficiency * static_cast<double>(launch.moved_bytes));
    if (workload.name == "triad_16m" || workload.name == "transpose_add")
      CHECK(launch.wide_bytes == launch.wanted_bytes);
    constexpr std::int64_t multiprocessors = 132;  // Of an H100.
    if (total > std::int64_t{4} << 20) {
      CHECK(launch.blocks >= multiprocessors);
      // A block has a further warp for the halo of a stencil, which needs only a few of its threads.
      CHECK(launch.busy_threads > (launch.block_threads - 32) * launch.simulated_blocks);
    }
  }
}

TEST_CASE("at full size they fuse, fill a GPU, coalesce, and spill no registers") {
  simulator::sample_blocks(2);
  for (const Workload& workload : workloads()) {
    INFO(workload.name);
    release_device_memory();
    bench::Arrays inputs;
    for (const Input& input : workload.inputs)
      inputs.push_back(empty(Spec(input.dtype, shape_of(input, false), {}, gpu)));
    const bench::Job job = bench::job_of(workload.name, inputs);
    const Explanation plan = job.explain();
    CHECK(plan.kernels == workload.kernels);
    CHECK(assemble(plan.assembly()) == "");
    synchronize();
    static_cast<void>(simulator::take_launches());
    job.run();
    synchronize();
    check_launches(workload, simulator::take_launches());
  }
  simulator::sample_blocks(0);
}

}  // namespace
}  // namespace weft::testing

// The benchmarks' workloads on the simulator: their values when small, and at full size how they use a GPU.

#include <cstdlib>
#include <fstream>

#include "benchmarks/workloads/workload.hpp"
#include "tests/frontend/io/scratch.hpp"
#include "tests/runtime/gpu/simulator/simulator.hpp"
#include "tests/runtime/gpu/support.hpp"

namespace weft::testing {
namespace {

struct Input {
  Shape shape;  ///< A negative extent is one that the small size has a share of.
  DType dtype = DType::Float32;
  std::int64_t trimmed = 0;  ///< From each extent.
};

struct Workload {
  std::string name;
  std::vector<Input> inputs;
  int kernels = 1;
  /// The least share of the moved bytes that are wanted. Where it is low, the rest of each sector is wanted by a
  /// neighbouring load or block: a row has 3 or 6 elements, or is shifted, or is of bytes.
  double efficiency = 0.9;
};

// The shapes of benchmarks/workloads.py.
std::vector<Workload> workloads() {
  using enum DType;
  const auto times = [](std::size_t count, const Input& input) { return std::vector(count, input); };
  const Input rows{{-4096, 1024}};
  const Input wide{{-1024, 3072}};
  const Input tokens{{-4096, 768}};
  const Input image{{-1536, 2560}};
  const Input head{{12, -1024, 64}};
  const std::vector<Input> logits = {{{-256, 32000}}, {{-256, 1}, Int64}};
  return {
      {"triad_16", times(3, {{16}})},
      {"triad_64k", times(3, {{-65536}})},
      {"triad_16m", times(3, {{-(1 << 24)}})},
      {"bias_gelu", {wide, {{3072}}}},
      {"black_scholes", times(3, {{-(1 << 20)}, Float64})},
      {"haversine", times(4, {{-(1 << 20)}, Float64})},
      {"adam", times(4, {{-(1 << 22)}})},
      {"transpose_add", times(2, {{-2048, -2048}})},
      {"image_to_planes", {{{-1080, 1920, 3}, UInt8}, {{3}}, {{3}}}, 1, 0.3},
      {"softmax", {rows}},
      {"layer_norm", {tokens, {{768}}, {{768}}}},
      {"standardize_columns", {{{-16384, 256}}}, 3},
      {"nearest_centroid", {{{-100000, 3}}, {{64, 3}}}, 1, 0.3},
      {"nbody", {{{-2048, 3}}, {{-2048}}}, 1, 0.25},
      {"cross_entropy", logits},
      {"masked_mean", {rows, {{-4096, 1024}, Bool}}, 1, 0.6},
      {"jacobi_2d", {{{-2048, 2048}, Float64}}},
      {"harris", {image}, 1, 0.8},
      {"embedding_mean", {{{-50000, 64}}, {{-4096, 32}, Int64}}},
      {"running_return", {{{-1024, 4096}}}},
      {"matmul_1024", times(2, {{-1024, -1024}})},
      {"dense_gelu", {{{-256, 768}}, {{768, -3072}}, {{-3072}}}},
      {"covariance_update", times(3, {{-20000, 6, 6}}), 1, 0.25},
      {"attention", times(3, head)},
      {"bias_gelu_grad", {wide, {{3072}}, wide}},
      {"softmax_grad", times(2, rows)},
      {"layer_norm_grad", {tokens, {{768}}, {{768}}, tokens}, 2},
      {"cross_entropy_grad", logits},
      {"nbody_grad", {{{-2048, 3}}, {{-2048}}, {{-2048, 3}}}, 1, 0.3},
      {"harris_grad", {image, {image.shape, Float32, 4}}, 2, 0.7},
      {"dense_gelu_grad", {{{-256, 768}}, {{768, -3072}}, {{-3072}}, {{-256, -3072}}}, 4},
      {"attention_grad", times(4, head), 4},
  };
}

Shape shape_of(const Input& input, bool is_small) {
  Shape shape = input.shape;
  for (std::int64_t& extent : shape) {
    if (extent < 0) extent = is_small ? static_cast<std::int64_t>(std::sqrt(-extent)) + 1 : -extent;
    extent -= input.trimmed;
  }
  return shape;
}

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

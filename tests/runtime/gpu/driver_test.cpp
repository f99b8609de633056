// How weft uses the driver. It needs the simulator.

#include "core/devices/driver.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#endif

#include <memory>
#include <vector>

#include "core/devices/gpu.hpp"
#include "runtime/gpu/cublas.hpp"
#include "tests/runtime/gpu/declarations.hpp"
#include "tests/runtime/gpu/simulator/simulator.hpp"
#include "tests/runtime/gpu/support.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using runtime::gpu::Driver;

#if __has_include(<cuda.h>)
TEST_CASE("the declarations are those of cuda.h") {
#define WEFT_COMPARE(name, symbol, parameters) \
  CHECK(are_alike(decltype(Driver::name)(), static_cast<decltype(&(symbol))>(nullptr)));
  WEFT_DRIVER_FUNCTIONS(WEFT_COMPARE)
  using namespace runtime::gpu;
  CHECK(int{out_of_memory} == CUDA_ERROR_OUT_OF_MEMORY);
  CHECK(int{clock_kilohertz} == CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  CHECK(int{multiprocessor_count} == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  CHECK(int{capability_major} == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  CHECK(int{capability_minor} == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  CHECK(int{error_log} == CU_JIT_ERROR_LOG_BUFFER);
  CHECK(int{error_log_bytes} == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  CHECK(int{not_ready} == CUDA_ERROR_NOT_READY);
  CHECK(int{l2_cache_bytes} == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  CHECK(int{most_shared_bytes_of_a_block} == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  CHECK(int{most_dynamic_shared_bytes} == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  CHECK(unsigned{apart_from_default_stream} == CU_STREAM_NON_BLOCKING);
  CHECK(int{relaxed_capture} == CU_STREAM_CAPTURE_MODE_RELAXED);
  CHECK(unsigned{without_timing} == CU_EVENT_DISABLE_TIMING);
  CHECK(unsigned{mapped_for_gpu} == CU_MEMHOSTALLOC_DEVICEMAP);
}

#if __has_include(<cublasLt.h>)
TEST_CASE("and those of cublasLt.h") {
  namespace ours = runtime::gpu::cublas;
#define WEFT_COMPARE_IN_LIBRARY(name, symbol, parameters) \
  CHECK(are_alike(decltype(ours::Functions::name)(), static_cast<decltype(&(symbol))>(nullptr)));
  WEFT_CUBLAS_FUNCTIONS(WEFT_COMPARE_IN_LIBRARY)
  using Numbers = std::vector<int>;
  CHECK(Numbers{ours::float32, ours::float64, ours::float16, ours::int8, ours::int32, ours::bfloat16} ==
        Numbers{CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_8I, CUDA_R_32I, CUDA_R_16BF});
  CHECK(Numbers{ours::in_float32, ours::in_float64, ours::in_int32, ours::in_tf32} ==
        Numbers{CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32F_FAST_TF32});
  CHECK(Numbers{ours::transposes_left, ours::transposes_right, ours::batch_count, ours::batch_stride, 1} ==
        Numbers{CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, CUBLAS_OP_T});
  CHECK(Numbers{ours::most_workspace, ours::allowed_reductions, ours::first_alignment + 3, ours::in_compute_type} ==
        Numbers{CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  CHECK(sizeof(ours::Choice) == sizeof(cublasLtMatmulHeuristicResult_t));
  CHECK(offsetof(ours::Choice, status) == offsetof(cublasLtMatmulHeuristicResult_t, state));
}
#endif
#endif

CHILD_CASE("only the CPU") {
  CHECK(devices() == std::vector{cpu});
  synchronize();
  try {
    static_cast<void>(Tensor{1.0}.to(gpu));
  } catch (const DeviceError& error) {
    std::puts(error.what());
  }
}

CHILD_CASE("an older GPU") {
  AGREES((auto& x), softmax(x, 1), sample({9, 200}));
  AGREES((auto& x), matmul(x, transpose(x)) * 2, eval(astype<bfloat16>(round(sample({70, 100})))));
  const View heads = empty(spec<bfloat16>({48, 2048, 128}, gpu));
  CHECK(explain(matmul(softmax(matmul(heads, matrix_transpose(heads)), -1), heads)).scratch_bytes <= 99 << 10);
}

TEST_CASE("a GPU that cannot be used is not listed, and the error says why") {
  CHECK(passes_in_child("only the CPU", "SIMULATOR_GPUS=0", "cuda:0 is not available: the NVIDIA driver cannot start"));
  CHECK(passes_in_child("only the CPU", "SIMULATOR_VERSION=11080", "for CUDA 11.8, and weft needs 12.1"));
  CHECK(passes_in_child("only the CPU", "SIMULATOR_CAPABILITY=70", "compute capability 7.0"));
  for (const char* const setting : {"SIMULATOR_CAPABILITY=75", "SIMULATOR_CAPABILITY=89"})
    CHECK(passes_in_child("an older GPU", setting));
}

TEST_CASE("the pool serves a loop, and gives its memory back") {
  const Tensor x = sample({3000, 8}).to(gpu);
  const auto step = [&] { eval(x - mean(x, 0)); };
  step();
  const std::int64_t allocations = simulator::allocation_count();
  for (int i = 0; i < 5; ++i) step();
  CHECK(simulator::allocation_count() == allocations);
  release_device_memory();
  CHECK(simulator::allocation_count() == 1);
  for (const std::int64_t gibibytes : {5, 6}) CHECK(empty(spec<std::uint8_t>(gibibytes << 30, gpu)).size() > 0);
}

TEST_CASE("empty_like writes nothing") {
  const Tensor x = sample({77}).to(gpu);
  static_cast<void>(full_like(x, 7));  // Leaves its block in the pool.
  CHECK(holds(empty_like(x).to(cpu), full({77}, 7.0F)));
}

TEST_CASE("a context is pushed once for nested calls, and again for another GPU") {
  using runtime::gpu::Gpu;
  const Tensor x = sample({5});
  // More of them than the simulator's stack of contexts holds.
  std::vector<std::unique_ptr<Gpu::Current>> nested(100);
  for (auto& current : nested) current = std::make_unique<Gpu::Current>(Gpu::of(gpu));
  CHECK(holds(x.to(gpu).to(Device::cuda(1)).to(gpu).to(cpu), x));
  while (!nested.empty()) nested.pop_back();
}

TEST_CASE("work is queued until something waits") {
  const Tensor x = sample({100}).to(gpu);
  static_cast<void>(simulator::take_launches());
  const Tensor y = x + 1;
  CHECK(simulator::take_launches().empty());
  synchronize(gpu);
  CHECK(simulator::take_launches().size() == 1);
}

/// What the host asks of the driver during `work`, once that has been compiled.
simulator::Calls calls_of(const std::function<void()>& work, int earlier_runs = 1) {
  for (int run = 0; run < earlier_runs; ++run) work();
  synchronize();
  static_cast<void>(simulator::take_calls());
  static_cast<void>(simulator::take_launches());
  work();
  return simulator::take_calls();
}

TEST_CASE("the host waits only for verdicts that it cannot know, and not for what follows them") {
  const Tensor x = sample({100}).to(gpu);
  const Tensor ids = sample_indices({30}, 100).to(gpu);
  CHECK(calls_of([&] { static_cast<void>(sample({100}).to(gpu)); }).waits == 0);
  CHECK(calls_of([&] { eval(x(std::vector{1, -2})); }).waits == 0);
  CHECK(calls_of([&] { eval(x(argsort(x))); }).waits == 0);
  CHECK(calls_of([&] { eval(x(ids) + x(flip(ids))); }).waits == 1);
  static_cast<void>(simulator::take_launches());
  synchronize();
  CHECK(simulator::take_launches().size() == 1);
}

TEST_CASE("a call of several launches that repeats becomes a graph") {
  const Tensor x = sample({3000, 8}).to(gpu);
  const Function centred = compile([](auto a) { return a - mean(a, 0); }, spec<float>({-1, 8}));
  CHECK(calls_of([&] { static_cast<void>(centred(x)); }, 40).graphs == 1);
  CHECK(calls_of([&] { eval(x + 1); }, 40).graphs == 0);
}

TEST_CASE("the steps of iterate become graphs, with the CPU's bits") {
  const auto spread = [](auto u) { return 0.25F * roll(u, 1, 0) + 0.75F * u + 0.01F; };
  const auto centre = [](auto u) { return roll(u, 1, 0) * 0.9F + 0.1F * mean(u) + 0.01F; };
  const auto poke = [](auto u) { return at(u, 3).add(u(slice(4, 5))[0]); };
  const Tensor start = sample({40}), u = start.to(gpu);
  const auto diffuse = [&] { eval(iterate(spread, u, 1000)); };
  const simulator::Calls first = calls_of(diffuse, 0), later = calls_of(diffuse, 3);
  CHECK(first.graphs == 1000 / 16 - 8);
  CHECK(later.graphs == 1000 / 16);
  CHECK(later.launches < 16);
  CHECK(later.waits == 0);
  for (const int count : {16, 17, 18, 160, 161, 162, 177}) {
    CAPTURE(count);
    AGREES((auto x), iterate(spread, x, count), start);
    AGREES((auto x), iterate(poke, x, count), start);
    AGREES((auto x), iterate(centre, iterate(spread, x, count), count), start);
  }
}

TEST_CASE("a graph of steps serves no other scalars, and no steps that differ from each other") {
  const Tensor start = sample({40}), inputs = sample({200, 40});
  for (const float rate : {0.25F, 0.5F})
    AGREES((auto x), iterate([=](auto u) { return u + rate * (roll(u, 1, 0) - u); }, x, 200), start);
  const auto drive = [](auto h, auto x) { return 0.5F * roll(h, 1, 0) + x; };
  CHECK(calls_of([&] { AGREES((auto h, auto xs), scan(drive, h, xs), start, inputs); }).graphs == 0);
  CHECK(calls_of([&] { AGREES((auto h, auto xs), scan(drive, h, xs)[-1], start, inputs); }).graphs == 0);
  const auto nested = [](auto u) { return 0.5F * iterate([](auto v) { return roll(v, 1, 0) + 1; }, u, 20); };
  AGREES((auto x), iterate(nested, x, 30), start);
}

CHILD_CASE("no library") {
  set_gpu_options({.libraries = true});
  simulator::sample_blocks(1);
  const View x = empty(spec<bfloat16>({1024, 1024}, gpu));
  CHECK(calls_of([&] { eval(matmul(x, x)); }).products == 0);
  synchronize();
  CHECK(simulator::take_launches().size() == 1);
}

TEST_CASE("a large product is weft's own where the library is missing, or its factors are misaligned") {
  CHECK(passes_in_child("no library", "SIMULATOR_CUBLAS=0"));
  const SavedSettings saved;
  set_gpu_options({.libraries = true});
  simulator::sample_blocks(1);
  const View x = empty(spec<bfloat16>({1024, 1040}, gpu));
  const auto from = [&](int start) { return calls_of([&] { eval(matmul(x(_, slice(start, start + 1024)), x)); }); };
  CHECK(from(8).products == 1);
  CHECK(from(1).products == 0);
  synchronize();
  simulator::sample_blocks(0);
}

TEST_CASE("a block that fits only at its exact size is given") {
  release_device_memory();
  const View most = empty(spec<std::uint8_t>(std::int64_t{31} << 27, gpu));
  CHECK(empty(spec<std::uint8_t>((std::int64_t{1} << 32) + 1000, gpu)).size() > 0);
}

/// Runs one block of two warps with 16 bytes of each memory, and returns its fault.
std::string fault_of(const std::string& code) {
  const Driver& driver = runtime::gpu::driver();
  const runtime::gpu::Gpu& owner = runtime::gpu::Gpu::of(gpu);
  const runtime::gpu::Gpu::Current current(owner);
  const std::string ptx =
      ".target sm_75 .entry k(.param .b8 k_words[8]) { "
      "ld.param.u64 %a, [k_words]; mov.u32 %t, %tid.x; setp.eq.u32 %p, %t, 0;" +
      code + "ret; }";
  runtime::gpu::Address memory = 0;
  void* module = nullptr;
  void* function = nullptr;
  void* parameters[] = {&memory};
  REQUIRE(driver.allocate(&memory, 16) == 0);
  REQUIRE(driver.load_module(&module, ptx.c_str(), 0, nullptr, nullptr) == 0);
  REQUIRE(driver.get_function(&function, module, "k") == 0);
  REQUIRE(driver.launch(function, 1, 1, 1, 64, 1, 1, 16, owner.stream(), parameters, nullptr) == 0);
  const char* text = "";
  if (const int status = driver.wait_for_stream(owner.stream()); status != 0) driver.get_error_text(status, &text);
  driver.unload_module(module);
  driver.free(memory);
  return std::string(text, std::strcspn(text, ","));
}

TEST_CASE("the simulator reports faults") {
  CHECK(fault_of("@%p st.shared.u32 [weft_shared], 1; bar.sync 0; ld.shared.u32 %x, [weft_shared];").empty());
  CHECK(fault_of("@%p st.shared.u32 [weft_shared], 1; ld.shared.u32 %x, [weft_shared];") ==
        "shared memory read before it is written");
  CHECK(fault_of("@%p st.shared.u32 [weft_shared], 1; bar.sync 0; ld.shared.u32 %x, [weft_shared]; @%p st.shared.u32 "
                 "[weft_shared], 2;") == "a race on shared memory");
  CHECK(fault_of("st.shared.u32 [weft_shared], %t;") == "a race on shared memory");
  CHECK(fault_of("@%p st.shared.u32 [weft_shared+16], 1;") == "shared memory out of bounds");
  CHECK(fault_of("ld.global.u32 %x, [%a+16];") == "global memory out of bounds");
  CHECK(fault_of("ld.global.u32 %x, [%a+-4];") == "global memory out of bounds");
  CHECK(fault_of("ld.global.v2.u32 {%x, %y}, [%a+4];") == "a misaligned access");
  CHECK(fault_of("@%p ret; bar.sync 0;") == "a barrier that not all threads reach");
  CHECK(fault_of("@%p ret; shfl.sync.down.b32 %x, %t, 1, 31, -1;") == "a shuffle that not all threads of a warp reach");
}

}  // namespace
}  // namespace weft::testing

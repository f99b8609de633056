// weft as a guest: in other runtimes' loops, in a plug-in, on a small stack, and under a CPU quota or an odd
// floating-point mode. tests/hazards/process_test.cpp has fork, exit and another LLVM.

#include <doctest/doctest.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cfenv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <weft/weft.hpp>

#include "core/process/cpu_quota.hpp"
#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/data.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/soak.hpp"

namespace weft::testing {
namespace {

struct WithWorkers {
  WithWorkers() {
    set_backend(Backend::jit);
    set_num_threads(3);
  }
  SavedSettings saved;
};

/// Uses workers, scratch and a temporary, all of which a thread keeps for one call at a time.
bool centres_and_sums(int offset) {
  constexpr int rows = 600, columns = 400;
  const Tensor x = full({rows, columns}, static_cast<double>(offset));
  const Tensor sums = sum(x - max(x, 0) + min(x, 1, keepdims), 1);
  return std::ranges::count(sums, static_cast<double>(offset) * columns) == rows;
}

int right_in_a_tbb_loop(int count) {
  std::atomic<int> right = 0;
  tbb::parallel_for(0, count, [&](int i) { right += centres_and_sums(i) ? 1 : 0; });
  return right;
}

TEST_CASE_FIXTURE(WithWorkers, "in a caller's nested oneTBB loops, task groups and arenas") {
  std::atomic<int> right = 0;
  tbb::task_arena(4).execute([&] {
    tbb::task_group group;
    for (int task = 0; task < 4; ++task) group.run([&] { right += right_in_a_tbb_loop(8); });
    group.wait();
  });
  CHECK(right == 32);
  CHECK(tbb::task_arena(1).execute([] { return right_in_a_tbb_loop(4); }) == 4);
}

TEST_CASE_FIXTURE(WithWorkers, "a thread in the middle of an evaluation takes none of the caller's tasks") {
  static thread_local bool is_evaluating = false;
  std::atomic<int> faults = 0;
  tbb::parallel_for(0, 200, [&](int i) {
    if (std::exchange(is_evaluating, true) || !centres_and_sums(i)) ++faults;
    is_evaluating = false;
  });
  CHECK(faults == 0);
}

TEST_CASE_FIXTURE(WithWorkers, "cancelling the caller's loop leaves no result half written") {
  tbb::task_group group;
  bool is_right = false;
  group.run([&] {
    group.cancel();
    is_right = centres_and_sums(7);
  });
  CHECK(group.wait() == tbb::canceled);
  CHECK(is_right);
}

TEST_CASE_FIXTURE(WithWorkers, "weft's errors pass through the caller's loop") {
  const Tensor<int> values = {1, 2}, beyond = {2};
  CHECK_THROWS_AS(tbb::parallel_for(0, 8, [&](int) { eval(values(beyond)); }), IndexError);
  CHECK(right_in_a_tbb_loop(4) == 4);
}

TEST_CASE_FIXTURE(WithWorkers, "a caller that allows oneTBB no workers may still evaluate on many threads") {
  const tbb::global_control alone(tbb::global_control::max_allowed_parallelism, 1);
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) thread = std::jthread([&] { right += right_in_a_tbb_loop(3); });
  }
  CHECK(right == 24);
}

CHILD_CASE("a raised limit") {
  constexpr auto parallelism = tbb::global_control::max_allowed_parallelism;
  const int cpus = tbb::info::default_concurrency();
  const tbb::global_control raised(parallelism, static_cast<std::size_t>(cpus) + 5);
  set_num_threads(cpus + 1);
  CHECK(centres_and_sums(1));
  CHECK(tbb::global_control::active_value(parallelism) == cpus + 5);
}

TEST_CASE("a caller's higher limit on oneTBB's threads is left alone") { CHECK(passes_in_child("a raised limit")); }

#ifdef _OPENMP
TEST_CASE_FIXTURE(WithWorkers, "in a caller's OpenMP loop") {
  int right = 0;
#pragma omp parallel for num_threads(6) schedule(dynamic) reduction(+ : right)
  for (int i = 0; i < 48; ++i) right += centres_and_sums(i) ? 1 : 0;
  CHECK(right == 48);
}
#endif

/// The quota of a machine that has just these files.
std::optional<std::int64_t> quota_with(std::initializer_list<std::pair<std::string, std::string>> files) {
  const Scratch scratch;
  for (const auto& [name, text] : files) {
    const fs::path path = scratch / (name == "cgroup" ? "proc/self/cgroup" : "sys/fs/cgroup/" + name);
    fs::create_directories(path.parent_path());
    write_text(path, text + "\n");
  }
  return runtime::cpu_quota(scratch / ".");
}

TEST_CASE("a quota of cgroups version 2 is rounded up, and the lowest on the path holds") {
  CHECK(quota_with({{"cgroup", "0::/"}, {"cpu.max", "250000 100000"}}) == 3);
  CHECK(quota_with({{"cgroup", "0::/a/b"}, {"a/b/cpu.max", "1000 100000"}}) == 1);
  CHECK(quota_with({{"cgroup", "0::/a/b"}, {"a/b/cpu.max", "max 100000"}, {"a/cpu.max", "400000 100000"}}) == 4);
  CHECK(quota_with({{"cgroup", "0::/a/b:c"}, {"a/b:c/cpu.max", "2 1"}, {"a/cpu.max", "4 1"}}) == 2);
  CHECK_FALSE(quota_with({{"cgroup", "0::/a"}, {"a/cpu.max", "max 100000"}, {"other/cpu.max", "1 1"}}));
}

TEST_CASE("a quota of version 1 is found wherever it is mounted") {
  const auto quota_in = [](const std::string& groups, const std::string& folder, const std::string& quota = "150") {
    return quota_with(
        {{"cgroup", groups}, {folder + "/cpu.cfs_quota_us", quota}, {folder + "/cpu.cfs_period_us", "100"}});
  };
  CHECK(quota_in("5:memory:/m\n4:cpu,cpuacct:/a\n0::/", "cpu,cpuacct/a") == 2);
  CHECK(quota_in("4:cpu:/docker/1234", "cpu") == 2);
  CHECK(quota_in("4:cpuacct,cpu:/a", "cpu/a") == 2);
  CHECK_FALSE(quota_in("4:cpuset:/a", "cpuset/a"));
  CHECK_FALSE(quota_in("4:cpu:/a", "cpu/a", "-1"));
}

TEST_CASE("missing or odd files are no quota") {
  CHECK_FALSE(quota_with({}));
  CHECK_FALSE(quota_with({{"cgroup", "\nnonsense\n1:"}, {"cpu.max", "1 1"}}));
  CHECK_FALSE(quota_with({{"cgroup", "0::/"}, {"cpu.max", "5 0"}}));
  CHECK(quota_with({{"cgroup", "0::/"}, {"cpu.max", "9223372036854775807 2"}}) == std::int64_t{1} << 62);
}

/// As -ffast-math leaves a thread, and also rounding up and trapping.
class OddFloatMode {
 public:
  OddFloatMode() {
    std::fegetenv(&saved_);
    std::fenv_t odd = saved_;
#ifdef __x86_64__
    odd.__mxcsr |= 0x8040;
#else
    odd.__fpcr |= 1U << 24;
#endif
    std::fesetenv(&odd);
    std::fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
  }
  OddFloatMode(const OddFloatMode&) = delete;
  OddFloatMode& operator=(const OddFloatMode&) = delete;
  ~OddFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

bool flushes_subnormals() {
  const volatile float least_normal = std::numeric_limits<float>::min();
  return std::bit_cast<std::uint32_t>(least_normal / 4) == 0;
}

CHILD_CASE("an odd mode") {
  const Tensor least = full({400'000}, std::numeric_limits<float>::min());
  const Tensor x = linspace<float>(-100, 3, 1000);
  const Function quarter = compile([](const auto& y) { return y / 4; }, spec<float>({-1}));
  const auto compute = [&] {
    return std::vector<Tensor<float>>{least / 4 + least / 8, quarter(least).as<float>(), exp(x) / 3, sqrt(x) / (x - x)};
  };
  std::vector<std::vector<Tensor<float>>> outcomes;
  {
    const OddFloatMode odd;  // The workers start under it, and the plans are compiled under it.
    for (const int threads : {3, 1}) {
      set_num_threads(threads);
      outcomes.push_back(compute());
    }
    set_backend(Backend::interpreter);
    outcomes.push_back(compute());
    CHECK(flushes_subnormals());
  }
  const std::vector<Tensor<float>> expected = compute();
  CHECK(expected[0](0) == 0x1.8p-128F);
  for (const auto& outcome : outcomes) {
    for (std::size_t i = 0; i < expected.size(); ++i) CHECK(holds(outcome[i], expected[i]));
  }
}

TEST_CASE("the caller's floating-point mode changes no result, and is kept") { CHECK(passes_in_child("an odd mode")); }

/// What takes the most stack: compiling, a long chain, gradients, a product and a sort.
void do_deep_work() {
  const Tensor x = counting<float>({40, 40});
  Lazy<float> chain = x;
  for (int step = 0; step < 300; ++step) chain = flip(chain) + 1;
  CHECK(item(sum(chain)) == 1600 * 1599 / 2 + 1600 * 300);
  CHECK(item(sum(grad(sum(chain), x))) == 1600);
  CHECK(is_near(sum(softmax(matmul(x, x), 1), 1), ones<float>({40})));
  CHECK(eval(sort(-counting({5000})))(0) == -4999);
  CHECK_FALSE(explain(sin(x)).assembly().empty());
}

constexpr std::size_t small_stack_bytes = (WEFT_TEST_HAS_ASAN ? 512 : 128) << 10;

TEST_CASE_FIXTURE(WithWorkers, "on a thread with a small stack") {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, small_stack_bytes);
  const auto start = [](void*) -> void* {
    do_deep_work();
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, start, nullptr) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

/// plugin.cpp as a library. It exports only its own functions, or the loader might never unload it.
class PluginFile {
 public:
  explicit PluginFile(std::string_view kernels = "") {
    write_text(scratch_ / "exports.map", "{ global: plugin_*; local: *; };");
    write_text(scratch_ / "kernels.o", kernels);
    link_module(path(),
                fmt::format("{} {} -Wl,--version-script={}", quote(WEFT_PLUGIN_OBJECT),
                            kernels.empty() ? "" : quote(scratch_ / "kernels.o"), quote(scratch_ / "exports.map")));
  }
  [[nodiscard]] fs::path path() const { return scratch_ / "plugin.so"; }
  [[nodiscard]] bool is_loaded() const { return dlopen(path().c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

 private:
  Scratch scratch_;
};

/// Loads it, calls it on this thread and another, and unloads it.
void visit(const PluginFile& file) {
  const Module plugin(file.path());
  const auto call = [total = plugin.function<double(const Tensor<double>&)>("plugin_total")] {
    CHECK(total(ones({100'000})) == 600'000);
  };
  const std::jthread other(call);
  call();
}

int visits() { return is_soak() ? 1000 : 20; }

TEST_CASE_FIXTURE(WithWorkers, "a plug-in comes and goes while another thread compiles") {
  const PluginFile file;
  set_code_cache_limit(0);  // So that its constructor needs the compiler each time, while it holds the loader's lock.
  const std::jthread compiling([](const std::stop_token& stop) {
    while (!stop.stop_requested()) CHECK(item(sum(tan(zeros({3})))) == 0);
  });
  for (int round = 0; round < visits() / 4; ++round) visit(file);
  CHECK_FALSE(file.is_loaded());
}

TEST_CASE_FIXTURE(WithWorkers, "a plug-in with precompiled kernels comes and goes") {
  const PluginFile file(precompile(record([] { visit(PluginFile()); })));
  for (int round = 0; round < visits(); ++round) CHECK(counted([&] { visit(file); }).precompiled > 0);
  CHECK_FALSE(file.is_loaded());
}

TEST_CASE_FIXTURE(WithWorkers, "unloading waits for the threads that are running the plug-in's kernels") {
  const Tensor x = zeros({3000});
  const auto count_pairs = [](const Tensor<double>& of) { return item(sum(exp(of(_, newaxis) + of))); };
  const PluginFile file(precompile(record([&] { count_pairs(zeros({100})); })));
  const std::jthread host([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) CHECK(count_pairs(x) == 9e6);  // It takes far longer than unloading does.
  });
  for (int round = 0; round < visits(); ++round) {
    const std::int64_t before = stats().precompiled;
    const Module plugin(file.path());
    while (stats().precompiled == before) std::this_thread::yield();
  }
  CHECK_FALSE(file.is_loaded());
}

TEST_CASE("the tape and the profiler name a plug-in's lines after it has gone") {
  const PluginFile file;
  Tensor<double> x = {1, 2};
  x.set_requires_grad(true);
  Tensor square = zeros({2});
  const Profiler profiler;
  const int line =
      Module(file.path()).function<int(const Tensor<double>&, Tensor<double>&)>("plugin_square")(x, square);
  REQUIRE_FALSE(file.is_loaded());
  backward(sum(square));
  CHECK(holds(x.grad(), {2, 4}));
  const auto is_of_the_write = [&](const ProfileRow& row) {
    return row.line == line && row.file.ends_with("plugin.cpp");
  };
  CHECK(std::ranges::count_if(profiler.report().rows, is_of_the_write) >= 2);  // Forward and backward.
}

}  // namespace
}  // namespace weft::testing

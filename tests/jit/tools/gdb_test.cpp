// What gdb is told about kernels, and what it then shows.

#include <dlfcn.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "jit/debugger.hpp"
#include "tests/jit/tools/perf_support.hpp"
#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/skip.hpp"

namespace weft::testing {
namespace {

constexpr int evaluating_line = __LINE__ + 1;
void evaluate_exp(const Tensor<float>& x) { const Tensor out = exp(x); }

std::string announced_objects() {
  const auto* const list = static_cast<const jit::DebuggerList*>(dlsym(RTLD_DEFAULT, "__jit_debug_descriptor"));
  REQUIRE(list != nullptr);
  std::string objects;
  for (const jit::DebuggerEntry *entry = list->first, *previous = nullptr; entry != nullptr; entry = entry->next) {
    CHECK(entry->previous == std::exchange(previous, entry));
    objects.append(entry->object, entry->size);
  }
  return objects;
}

TEST_CASE("an object is in the debugger's list for as long as its plan lives, and only under WEFT_PERF") {
  const SavedSettings saved;
  const Tensor<float> x = {1, 2, 3};
  const std::string name = fmt::format("weft_gdb_test_cpp_{}_exp_a_0", evaluating_line);
  set_perf_support(false);
  evaluate_exp(x);
  CHECK(announced_objects().empty());

  const PerfSupport perf;
  evaluate_exp(x);
  CHECK(announced_objects().starts_with("\177ELF"));
  CHECK(occurrences(announced_objects(), name) == 1);
  CHECK(occurrences(announced_objects(), ".eh_frame") == 1);

  set_code_cache_limit(1);
  for (const Tensor<float>& result : {eval(-x), eval(x + x), eval(x * x)}) CHECK(result.size() == 3);
  CHECK(occurrences(announced_objects(), name) == 0);
}

/// Large enough for a loop over tiles, whose prologue gdb cannot make out by itself.
constexpr std::int64_t tiled_size = 1'000'003;

CHILD_CASE("run a compiled kernel") {
  const Tensor<float> x = ones<float>({tiled_size});
  const PerfSupport perf;
  evaluate_exp(x);
}

CHILD_CASE("run a precompiled kernel") {
  const Tensor<float> x = ones<float>({tiled_size});
  const std::vector<runtime::RecordedExpression> recorded = {
      {"", record([&] { evaluate_exp(x); }).at(0), {"gdb_test.cpp", evaluating_line}}};
  const Kernels kernels(codegen::precompile(recorded, std::vector{this_level()}, "k.o", codegen::Format::Object, {}));
  evaluate_exp(x);
}

/// Stops in the kernel, once it has changed the stack, and then lets the program finish.
void check_backtrace(std::string_view child_case, const std::string& kernel) {
  const std::string gdb = fmt::format("timeout {} gdb -nx -batch -iex 'set debuginfod enabled off'", hang_seconds);
  if (run_command("command -v gdb").output.empty()) return skip_for_want_of("gdb");
  if (occurrences(run_command(gdb + " -ex run /bin/true").output, "exited normally") == 0) {
    return skip_because("this system does not let gdb trace a program");
  }
  const Finished finished = run_command(
      fmt::format("WEFT_CACHE_DIR=off WEFT_NUM_THREADS=1 {} -ex 'set breakpoint pending on' -ex 'break {}' -ex run "
                  "-ex 'nexti 16' -ex backtrace -ex delete -ex continue --args {} --no-skip --test-case='{}'",
                  gdb, kernel, quote(fs::read_symlink("/proc/self/exe")), child_case));
  const std::string backtrace = finished.output.substr(std::min(finished.output.find("#0 "), finished.output.size()));
  INFO(finished.output);
  CHECK(backtrace.find(kernel) < backtrace.find("#1 "));
  // Without unwind tables gdb guesses, and takes what the kernel pushed for callers.
  CHECK(occurrences(backtrace.substr(0, backtrace.find("#2 ")), "weft::runtime::") > 0);
  CHECK(occurrences(backtrace, "evaluate_exp") == 1);
  CHECK(occurrences(backtrace, "exited normally") == 1);
}

// LeakSanitizer cannot work under a debugger.
TEST_CASE("gdb names a compiled kernel, and finds its caller" * doctest::skip(WEFT_TEST_HAS_ASAN)) {
  check_backtrace("run a compiled kernel", fmt::format("weft_gdb_test_cpp_{}_exp_a_0", evaluating_line));
}

TEST_CASE("gdb names a precompiled kernel, and finds its caller" * doctest::skip(WEFT_TEST_HAS_ASAN)) {
  std::string level(this_level().name());
  std::ranges::replace(level, '-', '_');
  check_backtrace("run a precompiled kernel", fmt::format("weft_gdb_test_cpp_{}_exp_a_{}_0", evaluating_line, level));
}

}  // namespace
}  // namespace weft::testing

// weft assumes nothing about the process around it.

#include <doctest/doctest.h>

#include <dlfcn.h>
#include <unistd.h>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/data.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/skip.hpp"
#include "tests/support/soak.hpp"

namespace weft::testing {
namespace {

bool adds_one() { return static_cast<bool>(holds(Tensor<float>{1, 2} + 1, {2, 3})); }
bool sums_on_threads() { return item(sum(ones({1'000'000}))) == 1e6; }

/// Compiles a plan that nothing else in this program uses.
bool compiles_anew() { return item(max(counting<std::int16_t>({300, 700}) * 0 + 4)) == 4; }

TEST_CASE("a forked child evaluates, compiles and forks again") {
  const SavedSettings saved;
  set_num_threads(3);
  REQUIRE(sums_on_threads());
  CHECK(
      succeeds_after_fork([] { return sums_on_threads() && compiles_anew() && succeeds_after_fork(sums_on_threads); }));
  CHECK(sums_on_threads());
}

// AddressSanitizer's own allocator may be locked at the fork, which no library can mend.
TEST_CASE("a fork while another thread compiles and runs leaves no lock held" * doctest::skip(WEFT_TEST_HAS_ASAN)) {
  const SavedSettings saved;
  set_num_threads(3);
  set_specialization(Specialization::always);
  const std::jthread busy([](const std::stop_token& stop) {
    for (int size = 100'000; !stop.stop_requested(); ++size) eval(ones<float>({size}) * 2);
  });
  for (int round = 0; round < 10; ++round) {
    REQUIRE(sums_on_threads());
    REQUIRE(succeeds_after_fork([] { return sums_on_threads() && compiles_anew(); }));
  }
}

TEST_CASE("so does a fork while another thread measures the machine" * doctest::skip(WEFT_TEST_HAS_ASAN)) {
  std::atomic<bool> has_measured = false;
  const std::jthread measuring([&] { has_measured = machine_limits().threads > 0; });
  while (!has_measured) REQUIRE(succeeds_after_fork([] { return machine_limits().threads > 0; }));
}

/// Made before main, and so destroyed after everything that weft makes on first use.
struct EvaluatesAtExit {
  ~EvaluatesAtExit() {
    if (is_armed && adds_one() && sums_on_threads() && compiles_anew()) std::puts("evaluated at exit");
  }
  bool is_armed = false;
} at_exit;

CHILD_CASE("exit after using the JIT") {
  CHECK(adds_one());
  CHECK(sums_on_threads());
  at_exit.is_armed = true;
}

CHILD_CASE("exit without using the JIT") { at_exit.is_armed = true; }

TEST_CASE("a static object's destructor evaluates, with old plans and new") {
  CHECK(passes_in_child("exit after using the JIT", "WEFT_NUM_THREADS=3", "evaluated at exit"));
  CHECK(passes_in_child("exit without using the JIT", "WEFT_NUM_THREADS=3", "evaluated at exit"));
}

/// Returns once some threads, which never end, are compiling, evicting and running kernels.
void start_busy_threads() {
  static std::atomic<int> rounds = 0;
  set_specialization(Specialization::always);
  set_code_cache_limit(16 << 10);
  for (int thread = 0; thread < 3; ++thread) {
    std::thread([thread] {
      for (int size = 200'000;; size += thread, ++rounds) {
        if (item(sum(ones<float>({size}) * 2)) != 2.0F * static_cast<float>(size)) std::abort();
      }
    }).detach();
  }
  while (rounds < 3) std::this_thread::yield();
}

/// It is destroyed after LLVM's and oneTBB's objects that were made on first use, and lets the threads meet what is
/// left.
struct LingersAtExit {
  ~LingersAtExit() {
    if (is_armed) usleep(50'000);
  }
  bool is_armed = false;
} lingering;

CHILD_CASE("return from main beside busy threads") {
  lingering.is_armed = true;
  start_busy_threads();
}

CHILD_CASE("exit on another thread beside busy threads") {
  lingering.is_armed = true;
  start_busy_threads();
  std::puts("1 passed, unless exit fails");  // What doctest would print, had it the chance.
  std::thread([] { std::exit(0); }).join();
}

TEST_CASE("exit while other threads compile and run") {
  for (int round = 0; round < (is_soak() ? 100 : 3); ++round) {
    // What the threads hold as they are cut off is no leak.
    constexpr std::string_view environment = "WEFT_NUM_THREADS=3 LSAN_OPTIONS=detect_leaks=0";
    CHECK(passes_in_child("return from main beside busy threads", environment));
    CHECK(passes_in_child("exit on another thread beside busy threads", environment));
  }
}

TEST_CASE("a thread-local object's destructor evaluates") {
  static std::atomic<bool> has_evaluated = false;
  struct EvaluatesAtThreadExit {
    ~EvaluatesAtThreadExit() { has_evaluated = adds_one() && sums_on_threads(); }
  };
  std::thread([] {
    thread_local const EvaluatesAtThreadExit last;
    adds_one();
  }).join();
  CHECK(has_evaluated);
}

/// The name of an installed LLVM library that this program is not linked to, or nothing.
std::string other_llvm() {
  for (int version = 30; version >= 10; --version) {
    for (const std::string& name : {fmt::format("libLLVM-{}.so.1", version), fmt::format("libLLVM.so.{}.1", version)}) {
      const auto is_other = [&] {
        return dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr && dlopen(name.c_str(), RTLD_LAZY) != nullptr;
      };
      if (succeeds_after_fork(is_other)) return name;
    }
  }
  return "";
}

/// Loads the library that WEFT_TEST_LLVM names, for all to see, and has it print a module.
void use_other_llvm() {
  void* const library = dlopen(std::getenv("WEFT_TEST_LLVM"), RTLD_NOW | RTLD_GLOBAL);
  REQUIRE(library != nullptr);
  const auto call = [&]<class Result, class... Arguments>(const char* name, Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))(arguments...);
  };
  void* const context = call.operator()<void*>("LLVMContextCreate");
  void* const module = call.operator()<void*>("LLVMModuleCreateWithNameInContext", "neighbour", context);
  char* const text = call.operator()<char*>("LLVMPrintModuleToString", module);
  CHECK(std::string(text).find("neighbour") != std::string::npos);
  call.operator()<void>("LLVMDisposeMessage", text);
  call.operator()<void>("LLVMContextDispose", context);
}

CHILD_CASE("another LLVM first") {
  use_other_llvm();
  CHECK(adds_one());
  use_other_llvm();
}

CHILD_CASE("weft first") {
  CHECK(adds_one());
  use_other_llvm();
  CHECK(compiles_anew());
}

TEST_CASE("another LLVM may be loaded before or after weft") {
  const std::string name = other_llvm();
  if (name.empty()) return skip_for_want_of("a second version of libLLVM");
  const std::string environment = "WEFT_TEST_LLVM=" + name;
  CHECK(passes_in_child("another LLVM first", environment));
  CHECK(passes_in_child("weft first", environment));
  // AddressSanitizer insists on being the first library.
  if (!WEFT_TEST_HAS_ASAN) CHECK(passes_in_child("another LLVM first", environment + " LD_PRELOAD=" + name));
}

}  // namespace
}  // namespace weft::testing

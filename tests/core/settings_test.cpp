#include <doctest/doctest.h>

#include <sched.h>
#include <cstdlib>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "core/process/cpu_level.hpp"
#include "tests/frontend/io/scratch.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/data.hpp"
#include "tests/support/forbid_code.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

void evaluate_something() { CHECK(holds(Tensor<float>{1, 2} + 1, {2, 3})); }

TEST_CASE("each setting reads back") {
  const SavedSettings saved;
  set_num_threads(5);
  CHECK(num_threads() == 5);
  set_backend(Backend::interpreter);
  CHECK(backend() == Backend::interpreter);
  set_specialization(Specialization::never);
  CHECK(specialization() == Specialization::never);
  set_code_cache_limit(123'456);
  CHECK(code_cache_limit() == 123'456);
  for (const std::string& name : available_targets()) {
    set_target(name);
    if (name != "native") CHECK(target() == name);
  }
}

TEST_CASE("a bad setting is refused, and changes nothing") {
  const int threads = num_threads();
  const std::string name = target();
  CHECK_ERROR(Error, set_num_threads(-1), "-1");
  CHECK_ERROR(Error, set_target("pentium"), "pentium", "x86-64-v3");
  CHECK_ERROR(Error, set_code_cache_limit(-1), "-1");
  CHECK(num_threads() == threads);
  CHECK(target() == name);
}

TEST_CASE("a change of backend or target reaches an expression that is warm") {
  const SavedSettings saved;
  const Tensor x = noise({100});
  Tensor out = empty_like(x);
  const auto work = [&] { out = x * x - x; };
  set_backend(Backend::jit);
  set_target("native");
  work();

  const Stats before = stats();
  set_backend(Backend::interpreter);
  work();
  CHECK(stats().interpreted == before.interpreted + 1);
  set_backend(Backend::jit);
  CHECK(plans_compiled_by(work) == 0);
  CHECK(stats().interpreted == before.interpreted + 1);
  if (available_targets().size() > 2) {
    set_target("x86-64-v2");
    CHECK(plans_compiled_by(work) == 1);
  }
}

CHILD_CASE("defaults") {
  CHECK(backend() == Backend::jit);
  CHECK(specialization() == Specialization::automatic);
  CHECK(stats().compiled == 0);
  CHECK(stats().code_bytes == 0);
  const int threads = num_threads();
  cpu_set_t allowed;
  REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  CHECK(threads >= 1);
  CHECK(threads <= CPU_COUNT(&allowed));
  set_num_threads(threads + 1);
  set_num_threads(0);
  CHECK(num_threads() == threads);

  evaluate_something();
  CHECK(stats().compiled == 1);
  CHECK(stats().interpreted == 0);
  CHECK(stats().code_bytes > 0);
}

CHILD_CASE("five threads") {
  CHECK(num_threads() == 5);
  evaluate_something();
}

CHILD_CASE("the oldest target") {
  CHECK(target() == "x86-64-v2");
  CHECK(explain(noise({100}) + 1).assembly().find("ymm") == std::string::npos);
  evaluate_something();
}

CHILD_CASE("the interpreter") {
  evaluate_something();
  CHECK(stats().compiled == 0);
  CHECK(stats().interpreted == 1);
}

TEST_CASE("settings start from the environment") {
  CHECK(passes_in_child("defaults"));
  CHECK(passes_in_child("five threads", "WEFT_NUM_THREADS=5"));
  CHECK(passes_in_child("the interpreter", "WEFT_BACKEND=interpreter"));
  if (available_targets().front() == "x86-64-v2") CHECK(passes_in_child("the oldest target", "WEFT_TARGET=x86-64-v2"));
}

// QEMU has no AVX-512 and saves every register, so tests/deploy/older_cpus.sh cannot reach these.
TEST_CASE("a level of x86-64 needs its features, and an operating system that saves its registers") {
  using Isa = runtime::Target::Isa;
  const auto isa_of = [](std::uint32_t structured, std::uint32_t saved) {
    return runtime::level_of({.basic = ~0U, .structured = structured, .extended = ~0U, .saved = saved}).isa;
  };
  CHECK(isa_of(~0U, 0xE7) == Isa::X86V4);
  CHECK(isa_of(~0U, 0x67) == Isa::X86V3);
  CHECK(isa_of(~0U, 0x07) == Isa::X86V3);
  CHECK(isa_of(~0U, 0xE3) == Isa::X86V2);
  CHECK(isa_of(~0U, 0) == Isa::X86V2);
  CHECK(isa_of(0x1C0D'23A9, 0xE7) == Isa::X86V3);  // A Xeon Phi, whose AVX-512 lacks BW, DQ and VL.
  CHECK(isa_of(~(1U << 8), 0xE7) == Isa::X86V2);   // AVX-512 without BMI2.
}

CHILD_CASE("executable memory is given up") {
  const auto doubles = [](std::int64_t size) { return eval(ones<float>({size}) * 2)(size - 1) == 2; };
  // The last of these shapes runs on a generic plan, and would be specialised once it is hot.
  for (const std::int64_t size : {50, 60, 70, 80}) CHECK(doubles(size));
  const std::int64_t compiled = stats().compiled;
  REQUIRE(forbid_code_by_seccomp());

  int right = 0;
  while (right < 10'000 && doubles(80)) ++right;
  CHECK(right == 10'000);
  CHECK_ERROR(Error, eval(sqrt(ones<float>({3}))), "executable memory", "weft-aot", "WEFT_BACKEND=interpreter");
  CHECK(stats().compiled == compiled);
  set_backend(Backend::interpreter);
  evaluate_something();
}

TEST_CASE("a process that gives up executable memory keeps its kernels, and is told why it gets no more") {
  CHECK(passes_in_child("executable memory is given up"));
}

/// Every variable that is checked as it is read. The others are paths.
const std::vector<std::pair<const char*, std::vector<const char*>>> bad_values = {
    {"WEFT_NUM_THREADS", {"many", "-2", "3x", "1025", "2.0", " 2", "2 ", "4294967298", "99999999999999999999"}},
    {"WEFT_TARGET", {"pentium", "native ", "sm_90", "x86-64", "\xFF\n"}},
    {"WEFT_BACKEND", {"gpu", "JIT", " "}},
    {"WEFT_CACHE_LIMIT", {"-1", "1G", "1e9", "1 000", "9223372036854775808"}},
    {"WEFT_FALLBACK", {"interpreter", "error "}},
    {"WEFT_PROFILE", {"2", "yes", "out.txt", "out.json "}},
    {"WEFT_PERF", {"yes", "2", "1 "}},
    {"WEFT_TF32", {"on"}},
    {"WEFT_ATOMIC_SUMS", {"true"}},
    {"WEFT_GPU_LIBRARIES", {"off"}},
    {"WEFT_PRINT_PASSES", {"all"}}};

/// Whether `call` throws for each bad value, and works once the value is gone.
bool names_each_variable(const std::function<void()>& call) {
  for (const auto& [variable, values] : bad_values) {
    for (const char* value : values) {
      ::setenv(variable, value, 1);
      const Verdict verdict = fails_with<Error>(call, {fmt::format("{}: {:?}", variable, value)});
      if (!verdict) fmt::print(stderr, "{}={}: {}\n", variable, value, verdict.fault);
      if (!verdict) return false;
    }
    ::unsetenv(variable);
  }
  call();
  return true;
}

CHILD_CASE("make each first call") {
  const Scratch scratch;
  const Tensor<float> x = {2, 1};
  const auto twice = [](const auto& a) { return 2 * a; };
  const auto in_profiler = [&] {
    const Profiler profiler;
    Tensor y = x + 1;
  };
  const std::vector<std::pair<std::string, std::function<void()>>> first_calls = {
      {"a formula", [&] { Tensor y = x + 1; }},
      {"a sort", [&] { Tensor y = sort(x); }},
      {"explain", [&] { static_cast<void>(explain(x + 1)); }},
      {"compile", [&] { compile(twice, spec<float>({-1})); }},
      {"save", [&] { save(scratch / "a.npz", {{"y", x + 1}}); }},
      {"printing", [&] { static_cast<void>(to_string(x + 1)); }},
      {"a profiler", in_profiler},
      {"a setting", [] { set_num_threads(1); }}};
  for (const auto& first : first_calls) {
    CHECK_MESSAGE(succeeds_after_fork([&] { return names_each_variable(first.second); }), first.first);
  }
}

TEST_CASE("a bad variable is named by the first call that needs a setting") {
  CHECK(passes_in_child("make each first call"));
}

CHILD_CASE("evaluate twice") {
  evaluate_something();
  CHECK(holds(-Tensor<float>{1, 2}, {-1, -2}));
}

TEST_CASE("a path that cannot be used gets one warning that names its variable, and the program goes on") {
  const Scratch scratch;
  const std::string file = scratch.holding("text");
  const std::string folder = scratch / "a folder.json";
  fs::create_directory(folder);
  const auto warns = [](std::string_view variable, const std::string& path, std::string_view verb,
                        std::string_view rest) {
    return passes_in_child("evaluate twice", fmt::format("{}='{}'", variable, path),
                           fmt::format("weft: warning: {}: cannot {} '{}': {}", variable, verb, path, rest));
  };
  CHECK(warns("WEFT_CACHE_DIR", file, "write", "Not a directory"));
  CHECK(warns("WEFT_CACHE_DIR", file + "/cache", "write", "Not a directory"));
  CHECK(warns("WEFT_CACHE_DIR", scratch / std::string(300, 'x'), "write", "File name too long"));
  CHECK_FALSE(warns("WEFT_CACHE_DIR", file, "write", "Not a directory; what is compiled is not kept\nweft: warning"));
  CHECK(warns("WEFT_RECORD", folder, "read", "it is a directory"));
  CHECK(warns("WEFT_RECORD", file + "/app.weft", "write", "Not a directory"));
  CHECK(warns("WEFT_RECORD", scratch / "absent/app.weft", "write", "No such file"));
  CHECK(warns("WEFT_PROFILE", folder, "write", "Is a directory"));
  CHECK(contents_of(file) == "text");
}

TEST_CASE("a default cache folder that cannot be used gets no warning") {
  const Scratch scratch;
  const std::string environment = fmt::format("WEFT_CACHE_DIR= XDG_CACHE_HOME='{}'", scratch.holding("text").string());
  CHECK(passes_in_child("evaluate twice", environment));
  CHECK_FALSE(passes_in_child("evaluate twice", environment, "warning"));
}

}  // namespace
}  // namespace weft::testing

#include <doctest/doctest.h>

#include <sched.h>
#include <string>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/data.hpp"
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

CHILD_CASE("print the error") {
  try {
    eval(Tensor<float>{1, 2} + 1);
  } catch (const Error& error) {
    MESSAGE(std::string(error.what()));
  }
}

TEST_CASE("a bad variable is named by the first evaluation") {
  for (const std::string setting :
       {"WEFT_NUM_THREADS=many", "WEFT_NUM_THREADS=-2", "WEFT_NUM_THREADS=3x", "WEFT_NUM_THREADS=99999999999999999999",
        "WEFT_TARGET=pentium", "WEFT_BACKEND=gpu"}) {
    CHECK(passes_in_child("print the error", setting, setting.substr(0, setting.find('='))));
  }
}

}  // namespace
}  // namespace weft::testing

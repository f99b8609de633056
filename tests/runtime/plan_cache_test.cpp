// What compiles a new plan, and what does not.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <latch>
#include <thread>
#include <vector>

#include <weft/weft.hpp>

#include "runtime/dispatch/background.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

struct WithJit : SavedSettings {
  WithJit() {
    set_backend(Backend::jit);
    set_specialization(Specialization::automatic);
  }
};

TEST_CASE_FIXTURE(WithJit, "other operands of the same layout share a plan, from any line") {
  CHECK(plans_compiled_by([] { eval(noise({33}, 1) - noise({33}, 2)); }) == 1);
  CHECK(plans_compiled_by([] { eval(noise({33}, 3) - noise({33}, 4)); }) == 0);
}

TEST_CASE_FIXTURE(WithJit, "a new scalar compiles nothing, even if it is special or equals another") {
  const Tensor<float> x = {1, 2, 3};
  const auto check = [&](float scale, float shift) {
    CHECK(holds(scale * x + shift, {scale + shift, 2 * scale + shift, 3 * scale + shift}));
  };
  check(2, 2);
  CHECK(plans_compiled_by([&] {
          for (const float scale : {0.0F, 1.0F, -1.0F, 2.0F, inf32, nan32}) {
            for (const float shift : {0.0F, 1.0F, 2.0F}) check(scale, shift);
          }
        }) == 0);
}

TEST_CASE_FIXTURE(WithJit, "nor does a new divisor, exponent, fill or start of a sequence") {
  const Tensor<int> n = {100, -100};
  Tensor<float> x = {2, 3};
  const auto work = [&](int k) {
    CHECK(eval(floor_divide(n, k))(0) == 100 / k);
    CHECK(eval(arange(k, k + 5))(4) == k + 4);
    eval(pow(x, k));
    x.fill(k);
  };
  work(17);
  CHECK(plans_compiled_by([&] {
          for (int k = 18; k < 33; ++k) work(k);
        }) == 0);
}

TEST_CASE_FIXTURE(WithJit, "a new slice start compiles nothing") {
  const Tensor x = counting({40, 50});
  const auto work = [&](int start) {
    const Slice window = slice(start, start + 9);
    CHECK(eval(x(3, window) + 1)(0) == 151 + start);
    CHECK(eval((x * 2)(3, window))(0) == 300 + 2 * start);
    CHECK(item(max(x[start])) == 50 * start + 49);
    CHECK((x - 1)(start, 1) == 50 * start);
  };
  work(1);
  CHECK(plans_compiled_by([&] {
          for (int start = 0; start < 30; ++start) work(start);
        }) == 0);
}

TEST_CASE_FIXTURE(WithJit, "a new thread count compiles nothing") {
  const Tensor x = ones<float>({300'000});
  const auto work = [&] { CHECK(item(sum(x * 3)) == 900'000); };
  set_num_threads(1);
  work();
  set_num_threads(3);
  CHECK(plans_compiled_by(work) == 0);
}

TEST_CASE_FIXTURE(WithJit, "many shapes compile few plans") {
  CHECK(plans_compiled_by([] {
          for (int rows = 2; rows < 22; ++rows) {
            for (int columns = 2; columns < 32; ++columns) {
              const Tensor x = ones<int>({rows, columns});
              CHECK(holds(sum(x + x, 1), full<std::int64_t>({rows}, 2 * columns)));
            }
          }
        }) <= 16);
}

TEST_CASE_FIXTURE(WithJit, "a few window sizes on one line each keep a plan that unrolls them") {
  const auto filter = [](int size, int window) {
    const Tensor x = noise({size, size + 7});
    const Profiler profiler;
    CHECK(matches_interpreter(median(sliding_window(x, {window, window}), {2, 3})));
    std::int64_t temporaries = 0;
    for (const ProfileRow& row : profiler.report().rows)
      temporaries += row.origin == Origin::interpreted ? 0 : row.temporary_bytes;
    return temporaries;
  };
  for (int size = 40; size < 52; ++size) CHECK(filter(size, 3 + size % 3 * 2) == 0);
  CHECK(plans_compiled_by([&] {
          for (int size = 52; size < 58; ++size) filter(size, 3 + size % 3 * 2);
        }) == 0);
}

TEST_CASE_FIXTURE(WithJit, "the second shape on a line gets a generic plan, which serves all that follow") {
  const Tensor weights = noise({24, 40});
  const auto plans_for = [&](int length) {
    return plans_compiled_by([&] { eval(softmax(matmul(noise({length, 24}), weights))); });
  };
  CHECK(plans_for(9) == 1);
  CHECK(plans_for(31) == 1);
  for (int length = 2; length < 200; ++length) CHECK(plans_for(length) == 0);
}

TEST_CASE_FIXTURE(WithJit, "a hot shape is specialised in the background, and a sweep over many is not") {
  const Tensor x = counting<double>({300, 300});
  const auto call = [&](int k) { CHECK(item(max(x(slice(k), slice(k)) - 1)) == 301 * (k - 1) - 1); };
  const auto plans_after = [](const auto& work) {
    return plans_compiled_by([&] { work(), runtime::finish_requests(); });
  };
  const auto sweep = [&] {
    for (int round = 0; round < 3000; ++round) {
      for (int k = 20; k < 50; ++k) call(k);
    }
  };
  const auto repeat = [&] {
    for (int round = 0; round < 5000; ++round) call(33);
  };
  CHECK(plans_after(sweep) == 2);
  CHECK(plans_after(repeat) == 1);
  CHECK(plans_after(repeat) == 0);
}

TEST_CASE_FIXTURE(WithJit, "a child that is forked while a plan is requested gets its plans too") {
  const auto call = [](int size) { return item(sum(floor(full<double>({size, 5}, 2.5)))) == 10 * size; };
  const auto heat = [&](int size) {
    for (int round = 0; round < 2100; ++round) {
      if (!call(size)) return false;
    }
    return true;
  };
  REQUIRE((call(10) && heat(11)));
  CHECK(succeeds_after_fork(
      [&] { return plans_compiled_by([&] { heat(12), runtime::finish_requests(); }) >= 1 && heat(11); }));
  runtime::finish_requests();
}

TEST_CASE_FIXTURE(WithJit, "specialisation can be forced either way") {
  const auto work = [] {
    for (int size = 100; size < 110; ++size) eval(-counting({size}));
  };
  set_specialization(Specialization::never);
  CHECK(plans_compiled_by(work) == 1);
  set_specialization(Specialization::always);
  CHECK(plans_compiled_by(work) == 10);
}

TEST_CASE_FIXTURE(WithJit, "operands that were one tensor may be two the next time") {
  const auto difference = [](const Tensor<int>& a, const Tensor<int>& b) { return item(a * 10 - b); };
  const Tensor<int> one = {1}, two = {2};
  CHECK(difference(one, one) == 9);
  CHECK(difference(one, two) == 8);
  CHECK(difference(two, two) == 18);
}

TEST_CASE_FIXTURE(WithJit, "compiled code stays within its limit, and a dropped plan comes back") {
  set_specialization(Specialization::always);
  const auto work = [](int size) { CHECK(eval(counting<double>({size}) / 2)(-1) == (size - 1) / 2.0); };
  set_code_cache_limit(0);
  work(2);
  constexpr std::int64_t limit = 100'000;
  set_code_cache_limit(limit);
  std::int64_t most = 0;
  for (int size = 3; size < 200; ++size) {
    work(size);
    most = std::max(most, stats().code_bytes);
  }
  // A plan that was dropped lives on while a call site remembers it.
  CHECK(most <= 2 * limit);
  CHECK(plans_compiled_by([&] { work(199); }) == 0);
  CHECK(plans_compiled_by([&] { work(3); }) == 1);
}

TEST_CASE("threads that meet one new shape at once compile one plan") {
  constexpr int threads = 8;
  const Tensor x = ones<double>({37, 11});
  std::latch ready(threads);
  CHECK(plans_compiled_by([&] {
          std::vector<std::jthread> workers;
          for (int i = 0; i < threads; ++i) {
            workers.emplace_back([&] {
              ready.arrive_and_wait();
              const Tensor y = erf(x) * ceil(x) - x;
            });
          }
        }) == 1);
}

}  // namespace
}  // namespace weft::testing

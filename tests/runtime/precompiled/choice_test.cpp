// Which kernel runs in a program that has both precompiled ones and the JIT.

#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <thread>

#include "runtime/aot/precompiled.hpp"
#include "runtime/dispatch/background.hpp"
#include "tests/runtime/precompiled/kernels.hpp"
#include "tests/support/child_process.hpp"
#include "tests/support/data.hpp"
#include "tests/support/skip.hpp"

namespace weft::testing {
namespace {

/// Compares `formula` with the interpreter, and returns what evaluating it moved.
template <class Formula>
Stats checked(const Formula& formula) {
  Tensor<float> expected, actual;
  record([&] { expected = formula(); });
  const Stats counts = counted([&] { actual = formula(); });
  CHECK(holds(actual, expected));
  return counts;
}

template <class Formula>
bool needs_no_compiler(const Formula& formula) {
  const Stats counts = checked(formula);
  return counts.compiled + counts.interpreted == 0;
}

template <class Formula>
Graphs graphs_of(const Formula& formula) {
  return record([&] { const Tensor<float> result = formula(); });
}

TEST_CASE("the precompiled kernel comes first, even when the JIT has one") {
  const Tensor a = noise({40, 9}, 1), b = noise({40, 9}, 2);
  const auto formula = [&] { return exp(a) - b; };
  CHECK(checked(formula).compiled == 1);
  const Kernels kernels(graphs_of(formula));
  const Stats counts = checked(formula);
  CHECK(counts.precompiled == 1);
  CHECK(counts.compiled == 0);
  CHECK(checked([&] { return exp(a) * b; }).compiled == 1);
}

TEST_CASE("one recording serves other extents and strides and a batch of one") {
  const auto layer = [](const auto& x, const auto& gain) { return (x - mean(x, -1, keepdims)) * gain; };
  const Tensor recorded_x = noise({6, 20}), recorded_gain = noise({20});
  const Kernels kernels(graphs_of([&] { return layer(recorded_x, recorded_gain); }));
  for (const std::int64_t rows : {1, 2, 6, 301}) {
    for (const std::int64_t columns : {1, 3, 20, 2500}) {
      CAPTURE(rows);
      CAPTURE(columns);
      const Tensor x = noise({rows, columns}, 1), turned = noise({columns, rows}, 2), gain = noise({columns}, 3);
      const Tensor wide = noise({rows, 2 * columns}, 4);
      CHECK(needs_no_compiler([&] { return layer(x, gain); }));
      CHECK(needs_no_compiler([&] { return layer(transpose(turned), flip(gain)); }));
      CHECK(needs_no_compiler([&] { return layer(wide(_, slice(1, _, 2)), gain); }));
    }
  }
}

TEST_CASE("a batch of one keeps the recorded window, and another batch the small axes") {
  const auto plan_for = [](const auto& formula) {
    CHECK(needs_no_compiler(formula));
    return runtime::find_precompiled(graphs_of(formula).at(0), runtime::current_settings());
  };
  const auto smooth = [](const Tensor<float>& x) { return median(sliding_window(x, {5}, Axes{1}), -1); };
  const Tensor rows = noise({4, 50}), row = noise({1, 700}), table = noise({500, 24});
  const Kernels of_windows(graphs_of([&] { return smooth(rows); }));
  CHECK(plan_for([&] { return smooth(row); }).plan->program.temporaries.empty());

  const Tensor few = reshape(arange(200), {10, 20}), many = reshape(arange(400), {20, 20});
  const Kernels of_rows(graphs_of([&] { return mean(table(few), 1); }));
  const runtime::BoundPlan bound = plan_for([&] { return mean(table(many), 1); });
  CHECK(bound.sizes.size() - bound.plan->program.size_steps.size() == 2);  // The rows of the table, and the batch.
}

TEST_CASE("operands that turn out to be one tensor, and other scalars, need no new kernel") {
  const Tensor a = noise({50}, 1), b = noise({50}, 2), c = noise({50}, 3);
  const Kernels kernels(graphs_of([&] { return (a - 2 * b) / c; }));
  CHECK(needs_no_compiler([&] { return (a - 2 * a) / a; }));
  CHECK(needs_no_compiler([&] { return (a - 7 * b) / a; }));
  CHECK(needs_no_compiler([&] { return (c - 2 * b) / b; }));
}

TEST_CASE("one recording of a loop serves other lengths, counts and sizes") {
  const auto filtered = [](const auto& xs) { return scan([](auto h, auto x) { return 0.9F * h + x; }, 0.0F, xs, 1); };
  const auto relaxed = [](const auto& u, int count) {
    return iterate([](auto v) { return at(v, slice(1, -1)).set(0.5F * (v(slice(2, _)) + v(slice(-2)))); }, u, count);
  };
  const auto halved = [](const auto& x) {
    return while_loop([](auto v) { return abs(v) > 0.01F; }, [](auto v) { return 0.5F * v; }, x);
  };
  const auto slope = [](const auto& xs) {
    return grad(sum(scan([](auto h, auto x) { return tanh(x + mean(h)); }, xs[0], xs)), xs);
  };
  const Tensor recorded = noise({12, 20});
  const Kernels kernels(record([&] {
    const Tensor a = filtered(recorded), b = relaxed(recorded, 4), c = halved(recorded), d = slope(recorded);
  }));
  for (const Shape& shape : {Shape{12, 20}, Shape{5, 3}, Shape{301, 70}}) {
    CAPTURE(shape);
    const Tensor x = noise(shape, 1);
    CHECK(needs_no_compiler([&] { return filtered(x); }));
    for (const int count : {1, 4, 9}) CHECK(needs_no_compiler([&] { return relaxed(x, count); }));
    CHECK(needs_no_compiler([&] { return halved(x); }));
    CHECK(needs_no_compiler([&] { return slope(x); }));
  }
}

TEST_CASE("a kernel that was recorded on one tensor is not taken for two") {
  const Tensor a = noise({50}, 1), b = noise({50}, 2);
  const Kernels kernels(graphs_of([&] { return hypot(a, a); }));
  CHECK(checked([&] { return hypot(a, b); }).precompiled == 0);
}

TEST_CASE("a hot shape that was not recorded is specialised, and a recorded one is left alone") {
  const Tensor recorded = noise({33}), other = noise({47});
  const Kernels kernels(graphs_of([&] { return sqrt(abs(recorded)); }));
  const auto repeat = [](const Tensor<float>& x) {
    Tensor out = empty<float>(x.shape());
    for (int call = 0; call < 5000; ++call) out = sqrt(abs(x));
    runtime::finish_requests();
  };
  CHECK(needs_no_compiler([&] { return sqrt(abs(other)); }));
  CHECK(plans_compiled_by([&] { repeat(recorded); }) == 0);
  CHECK(plans_compiled_by([&] { repeat(other); }) == 1);
  CHECK(needs_no_compiler([&] { return sqrt(abs(other)); }));
}

TEST_CASE("kernels for a newer CPU than the target are passed over") {
  if (!this_level().is_x86() || !this_level().has_fma()) return skip_because("it takes x86-64-v3 or later");
  const SavedSettings saved;
  const Tensor a = noise({70});
  const auto formula = [&] { return tanh(a) * a + a; };
  const Kernels kernels(graphs_of(formula));
  set_target("x86-64-v2");
  CHECK(checked(formula).precompiled == 0);
  CHECK_MENTIONS(runtime::why_kernels_are_unused(runtime::current_settings().target), "need a newer CPU");
}

TEST_CASE("each level's kernels give that level's bits") {
  const SavedSettings saved;
  const Tensor a = noise({7, 70});
  const auto formula = [&] { return sum(sin(a) * a + a, 1); };
  const Kernels kernels(precompile(graphs_of(formula), runtime::precompiled_targets({})));
  for (const std::string& name : available_targets()) {
    CAPTURE(name);
    set_target(name);
    CHECK(needs_no_compiler(formula));
  }
}

TEST_CASE("kernels can be unloaded and loaded again") {
  const Tensor a = noise({90});
  const auto formula = [&] { return cos(a) + a; };
  const std::string object = precompile(graphs_of(formula));
  Tensor<float> expected, out = empty<float>({90});
  record([&] { expected = formula(); });
  // Repeated, with no setting changed in between, so that every shortcut to the kernel is taken.
  const auto repeat = [&] {
    for (int call = 0; call < 5; ++call) out = formula();
    CHECK(holds(out, expected));
  };
  for (int round = 0; round < 3; ++round) {
    {
      const Kernels kernels(object);
      CHECK(counted(repeat).precompiled == 1);
      std::thread(repeat).join();
    }
    CHECK(counted(repeat).precompiled == 0);
  }
}

CHILD_CASE("kernels of another version") {
  const Tensor a = noise({10});
  const auto formula = [&] { return a * a; };
  std::string object = precompile(graphs_of(formula));
  const std::size_t at = object.find(runtime::kernel_version());
  REQUIRE(at != std::string::npos);
  object[at] = '9';
  const Kernels kernels(object);
  const Stats counts = checked(formula);
  CHECK(counts.precompiled == 0);
  CHECK(counts.compiled == 1);
}

TEST_CASE("kernels of another version are refused by name") {
  const std::string_view version = runtime::kernel_version();
  CHECK(passes_in_child(
      "kernels of another version", "",
      fmt::format("\"test_kernels.o\" are from weft 9{}, and this is weft {}", version.substr(1), version)));
}

}  // namespace
}  // namespace weft::testing

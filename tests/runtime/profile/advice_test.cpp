// Each piece of advice where it is true, and the programs that nearly deserve it.

#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using Topic = Advice::Topic;

/// Enough elements for any advice.
constexpr std::int64_t large = 1 << 16;

/// Whether the only advice is on `topic`, at this file's `line`, and is printed with `fix` in it.
Verdict advises(const Profiler& profiler, Topic topic, int line, std::string_view fix) {
  const Report report = profiler.report();
  const std::string text = to_string(report);
  if (report.advice.size() != 1) return {text};
  const Advice& advice = report.advice[0];
  const bool is_right = advice.topic == topic && advice.file == __FILE__ && advice.line == line &&
                        advice.text.find(fix) != std::string::npos &&
                        text.find(fmt::format("advice_test.cpp:{}: {}", line, advice.text)) != std::string::npos;
  return {is_right ? "" : text};
}

template <class Work>
Verdict gets_no_advice(Work work) {
  const Profiler profiler;
  work();
  const Report report = profiler.report();
  return {!report.rows.empty() && report.advice.empty() ? "" : to_string(report)};
}

TEST_CASE("recompiling: a formula that grows in a loop") {
  const Tensor x = noise({8});
  Lazy<float> total = x + 1;
  const Profiler profiler;
  for (int step = 0; step < 10; ++step) {
    total = total + x;
    const Tensor values = total;
  }
  CHECK(advises(profiler, Topic::recompiling, __LINE__ - 2, "store each step in a Tensor"));
}

TEST_CASE("recompiling: a kernel for each of many shapes") {
  const SavedSettings saved;
  set_specialization(Specialization::always);
  const Profiler profiler;
  for (int size = 10; size < 20; ++size) const Tensor y = noise({size}) - 1;
  CHECK(advises(profiler, Topic::recompiling, __LINE__ - 1, "compile with -1"));
}

TEST_CASE("recompiling: not for many shapes that settle on a generic plan") {
  CHECK(gets_no_advice([] {
    for (int size = 1; size < 200; ++size) const Tensor y = abs(noise({size})) * 3;
  }));
}

TEST_CASE("recompiling: not for a loop that has reached its generic kernels, however many plans that took") {
  const Tensor x = noise({12, 12, 12});
  const Profiler profiler;
  const auto sweep = [&] {
    for (int size = 1; size < 1000; ++size)
      eval(sqrt(x(slice(1 + size % 10), slice(1 + size / 10 % 10), slice(1 + size / 100))) - 2);
  };
  CHECK(plans_compiled_by(sweep) >= 6);
  CHECK(profiler.report().advice.empty());
}

TEST_CASE("recompiling: not for a line that runs many formulas") {
  const Tensor x = noise({8});
  const Lazy<float> formulas[] = {-x, x * x + x, abs(x), x / x - x, sin(x), x * x * x, floor(x), cos(x) + x};
  CHECK(gets_no_advice([&] {
    for (const Lazy<float>& formula : formulas) eval(formula);
  }));
}

TEST_CASE("advice that holds for several lines is given once, and names them") {
  Tensor table = noise({large, 16});
  const Profiler profiler;
  const int first_line = __LINE__ + 1;
  table(_, 0) *= 2;
  table(_, 1) += 1;
  table(_, 2) -= 1;
  const Report report = profiler.report();
  REQUIRE(report.advice.size() == 1);
  const Advice& advice = report.advice[0];
  const int lower = advice.line == first_line ? first_line + 1 : first_line;
  const int higher = advice.line == first_line + 2 ? first_line + 1 : first_line + 2;
  CHECK_MESSAGE(advice.text.ends_with(fmt::format("Likewise at advice_test.cpp:{}, {}.", lower, higher)), advice.text);
}

TEST_CASE("overlap: a target that is read at other elements") {
  Tensor a = noise({large});
  const Profiler profiler;
  a(slice(1, -1)) = a(slice(_, -2)) + a(slice(2, _));
  CHECK(advises(profiler, Topic::overlap, __LINE__ - 1, "second tensor"));
}

TEST_CASE("overlap: not in place, between separate halves, or for a few bytes") {
  Tensor a = noise({large}), small = noise({16});
  CHECK(gets_no_advice([&] { a = a * 2; }));
  CHECK(gets_no_advice([&] { a(slice(_, large / 2)) = a(slice(large / 2, _)) * 2; }));
  CHECK(gets_no_advice([&] { small = flip(small); }));
}

TEST_CASE("strides: reading one column") {
  const Tensor table = noise({large, 16});
  const Profiler profiler;
  const Tensor column = table(_, 3) * 2;
  CHECK(advises(profiler, Topic::strides, __LINE__ - 1, "steps 16 elements at a time"));
}

TEST_CASE("strides: writing one column") {
  Tensor table = noise({large, 16});
  const Tensor column = noise({large});
  const Profiler profiler;
  table(_, 3) = column * 2;
  CHECK(advises(profiler, Topic::strides, __LINE__ - 1, "that axis last"));
}

TEST_CASE("strides: not where every cache line is used whole, or for a few elements") {
  const Tensor a = noise({256, 256}), b = noise({256, 256}, 1), image = noise({256, 256, 3});
  Tensor<float> out;
  CHECK(gets_no_advice([&] {
    for (int call = 0; call < 3; ++call) out = transpose(a);
  }));
  CHECK(gets_no_advice([&] { out = a + transpose(b); }));
  CHECK(gets_no_advice([&] { out = sum(a, 0); }));
  CHECK(gets_no_advice([&] { out = flip(a) + 1; }));
  CHECK(gets_no_advice([&] { out = 0.3 * image(_, _, 0) + 0.6 * image(_, _, 1) + 0.1 * image(_, _, 2); }));
  CHECK(gets_no_advice([&] { out = a(_, 3) * 2; }));
  CHECK(gets_no_advice([&] { out = image(_, _, 0)(std::vector{1, 2}); }));
}

TEST_CASE("double: a float operand that another one promotes") {
  const Tensor x = noise({large});
  const Tensor weights = noise<double>({large});
  const Profiler profiler;
  const Tensor product = x * weights;
  CHECK(advises(profiler, Topic::double_precision, __LINE__ - 1, "astype<float>"));
}

TEST_CASE("scatter: a dense mask that is written through") {
  Tensor x = noise({2 * large});
  const Tensor mask = arange(2 * large) % 2 == 0;
  CHECK(gets_no_advice([&] { x = where(mask, 0, x); }));
  CHECK(gets_no_advice([&] { x(arange(100)) = 0; }));
  const Profiler profiler;
  x(mask) = 0;
  CHECK(advises(profiler, Topic::scatter, __LINE__ - 1, "where(mask, v, x)"));
}

TEST_CASE("gather: the same columns of every row") {
  const Tensor x = noise({256, 256});
  const Tensor ids = arange(256) * 7 % 256;
  CHECK(gets_no_advice([&] { const Tensor rows = x(ids); }));
  const Profiler profiler;
  const Tensor columns = x(_, ids);
  CHECK(advises(profiler, Topic::gather, __LINE__ - 1, "that axis first"));
}

TEST_CASE("product: a matrix product that is spelled as a sum") {
  const Tensor a = noise({64, 64}), b = noise({64, 64});
  CHECK(gets_no_advice([&] { const Tensor each = sum(a * b[0], -1); }));
  CHECK(gets_no_advice([&] { const Tensor all = matmul(a, b); }));
  const Profiler profiler;
  const Tensor all = sum(a(_, newaxis) * b, -1);
  CHECK(advises(profiler, Topic::product, __LINE__ - 1, "matmul or einsum"));
}

TEST_CASE("double: not when it is asked for, is a literal, or is the type of the work") {
  const Tensor x = noise({large}), gain = noise({1});
  const Tensor wide = noise<double>({large});
  CHECK(gets_no_advice([&] { const Tensor total = sum(astype<double>(x)); }));
  CHECK(gets_no_advice([&] { const Tensor half = x * 0.5; }));
  CHECK(gets_no_advice([&] { const Tensor scaled = wide * gain; }));
  CHECK(gets_no_advice([&] { const Tensor fixed = x * astype<float>(wide); }));
}

TEST_CASE("repetition: a kept formula that several lines use") {
  const Tensor x = noise({large});
  const auto kept = exp(sin(x));
  const Profiler profiler;
  const int first_line = __LINE__ + 1;
  const Tensor total = sum(kept);
  const Tensor highest = max(kept);
  const Tensor shifted = kept + 1;
  CHECK(advises(profiler, Topic::repetition, first_line + 2, "write Tensor"));
  CHECK(advises(profiler, Topic::repetition, first_line + 2, fmt::format("first at advice_test.cpp:{}", first_line)));
}

TEST_CASE("repetition: a kept formula in a loop") {
  const Tensor x = noise({large});
  Tensor out = zeros<float>({large});
  const auto kept = exp(-0.5 * x * x);
  const Profiler profiler;
  for (int step = 0; step < 5; ++step) out += kept;
  CHECK(advises(profiler, Topic::repetition, __LINE__ - 1, "write Tensor"));
}

TEST_CASE("repetition: not for a benchmark's loop, which spells its formula each time") {
  const Tensor x = noise({large});
  Tensor<float> out;
  CHECK(gets_no_advice([&] {
    for (int run = 0; run < 10; ++run) out = exp(-0.5 * x * x);
    for (int run = 0; run < 10; ++run) out = exp(sin(x));
  }));
}

TEST_CASE("repetition: not for a kept formula whose operands change") {
  Tensor x = noise({large});
  Tensor<float> out;
  const auto kept = exp(-0.5 * x * x);
  CHECK(gets_no_advice([&] {
    for (int step = 0; step < 10; ++step) {
      out = kept;
      x += 0.125;
    }
  }));
}

TEST_CASE("repetition: not for a formula that is cheaper to compute than to store") {
  const Tensor x = noise({large});
  Tensor out = zeros<float>({large});
  const auto kept = 2 * x;
  CHECK(gets_no_advice([&] {
    for (int step = 0; step < 10; ++step) out += kept;
  }));
}

TEST_CASE("interpreted: the interpreter was chosen") {
  const SavedSettings saved;
  set_backend(Backend::interpreter);
  Tensor x = noise({100});
  const Profiler profiler;
  for (int step = 0; step < 10; ++step) x += 1;
  CHECK(advises(profiler, Topic::interpreted, __LINE__ - 1, "set_backend(Backend::jit)"));
}

TEST_CASE("a good program gets no advice") {
  Tensor x = noise({128, 512}), p = noise({large}), grid = noise({256, 256}), next = grid;
  Tensor m = zeros<float>({large}), v = zeros<float>({large}), centres = noise({8, 3}, 1);
  const Tensor gain = noise({512}), bias = noise({512}, 1), points = noise({8192, 3});
  const Slice before = slice(_, -2), middle = slice(1, -1), after = slice(2, _);
  // Not inside CHECK, where all of it would count as one line.
  const auto program = [&] {
    for (int step = 1; step <= 5; ++step) {
      const auto e = exp(x - max(x, -1, keepdims));
      x = e / sum(e, -1, keepdims);

      const auto d = x - mean(x, -1, keepdims);
      x = d / sqrt(mean(d * d, -1, keepdims) + 1e-5) * gain + bias;

      const Tensor g = noise({large}, static_cast<std::uint64_t>(step));
      const auto next_m = 0.9 * m + 0.1 * g;
      const auto next_v = 0.999 * v + 0.001 * g * g;
      assign(into(p, m, v), p - 0.001 * next_m / (sqrt(next_v) + 1e-8), next_m, next_v);

      next(middle, middle) =
          0.25 * (grid(middle, before) + grid(middle, after) + grid(before, middle) + grid(after, middle));
      std::swap(grid, next);

      const auto offsets = points(_, newaxis, _) - centres(newaxis, _, _);
      const Tensor labels = argmin(sum(offsets * offsets, -1), 1);
      const auto members = astype<float>(labels(_, newaxis, newaxis) == arange(8)(newaxis, _, newaxis));
      centres = sum(members * points(_, newaxis, _), 0) / maximum(sum(members, 0), 1);
    }
  };
  CHECK(gets_no_advice(program));
}

}  // namespace
}  // namespace weft::testing

// Loops whose graph changes from call to call, as operands coincide, pieces are empty, or extents are 1.

#include <doctest/doctest.h>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <random>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using Pieces = std::vector<Lazy<float>>;

/// Draws whole numbers from `least` to `most`.
class Draw {
 public:
  explicit Draw(int seed) : engine_(static_cast<unsigned>(seed)) {}
  std::int64_t operator()(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(engine_() >> 8) % (most - least + 1);
  }

 private:
  std::mt19937 engine_;
};

/// Whether all the steps together compile a few plans, interpret nothing, and give the interpreter's bits.
template <class Step>
void check_few_plans(int steps, Step step) {
  constexpr std::int64_t few = 16;
  const SavedSettings saved;
  set_specialization(Specialization::automatic);
  const auto run = [&](Backend choice) {
    set_backend(choice);
    std::vector<decltype(step(Draw(0)))> results;
    for (int seed = 0; seed < steps; ++seed) results.push_back(step(Draw(seed)));
    return results;
  };
  const auto expected = run(Backend::interpreter);
  const Stats before = stats();
  const auto actual = run(Backend::jit);
  CHECK(stats().compiled - before.compiled <= few);
  CHECK(stats().interpreted == before.interpreted);
  CHECK(std::ranges::equal(actual, expected, [](const auto& a, const auto& b) {
    return a.shape() == b.shape() && std::ranges::equal(a, b);
  }));
}

template <class Make>
Pieces several(int count, Make make) {
  Pieces pieces;
  for (int i = 0; i < count; ++i) pieces.emplace_back(make());
  return pieces;
}

template <class Make>
Lazy<float> total_of(int count, Make make) {
  Lazy<float> total = make();
  for (int i = 1; i < count; ++i) total = total + make();
  return total;
}

TEST_CASE("stacking rows that are drawn with repeats") {
  const Tensor table = noise({1000, 16});
  check_few_plans(1000, [&](Draw draw) { return eval(stack(several(64, [&] { return table[draw(0, 999)]; }))); });
  check_few_plans(100, [&](Draw draw) { return eval(stack(several(8, [&] { return exp(table[draw(0, 9)]); }), 1)); });
  const Pieces lazy = several(10, [&, row = 0]() mutable { return table[row++] * 2; });
  check_few_plans(100,
                  [&](Draw draw) { return eval(mean(stack(several(8, [&] { return lazy.at(draw(0, 9)); })), 0)); });
}

TEST_CASE("padding and stacking sequences of changing lengths") {
  const Tensor table = noise({100, 20, 8});
  const auto padded = [&](Draw& draw, auto border) {
    const std::int64_t length = draw(1, 20);
    return pad(table(draw(0, 99), slice(length)), {{0, 20 - length}, {0, 0}}, border);
  };
  check_few_plans(500, [&](Draw draw) { return eval(stack(several(16, [&] { return padded(draw, -1); }))); });
  check_few_plans(100,
                  [&](Draw draw) { return eval(stack(several(16, [&] { return padded(draw, PadMode::edge); }))); });
  check_few_plans(100, [&](Draw draw) { return eval(total_of(16, [&] { return padded(draw, 0); })); });
}

TEST_CASE("joining pieces of which some are empty, or whose number changes") {
  const Tensor x = noise({100});
  const auto piece = [&](Draw& draw) {
    const std::int64_t start = draw(0, 90);
    return x(slice(start, start + draw(0, 3)));
  };
  check_few_plans(1000, [&](Draw draw) { return eval(concat(several(8, [&] { return piece(draw); }))); });
  check_few_plans(200, [&](Draw draw) { return eval(sum(concat(several(5, [&] { return abs(piece(draw)); })))); });
  check_few_plans(200, [&](Draw draw) { return eval(total_of(8, [&] { return sum(piece(draw)); })); });
  check_few_plans(100, [&](Draw draw) {
    return eval(concat(several(static_cast<int>(draw(1, 40)), [&] { return piece(draw) + 1; })));
  });
  const Tensor z = x * std::complex<float>(1, 2);
  check_few_plans(100, [&](Draw draw) { return eval(pad(z(slice(draw(0, 2))), {{draw(0, 1), draw(0, 1)}}, 3)); });
}

TEST_CASE("padding by widths of which some are 0") {
  const Tensor image = noise({3, 12, 12});
  const auto widths = [](Draw& draw) {
    return PadWidths{{draw(0, 1), draw(0, 1)}, {draw(0, 2), draw(0, 2)}, {draw(0, 2), draw(0, 2)}};
  };
  check_few_plans(200, [&](Draw draw) { return eval(pad(image, widths(draw)) * 2); });
  check_few_plans(200, [&](Draw draw) { return eval(pad(image, widths(draw), PadMode::reflect)); });
}

TEST_CASE("formulas of rows that are drawn with repeats") {
  const Tensor table = noise({12, 16});
  const auto row = [&](Draw& draw) { return table[draw(0, 11)]; };
  check_few_plans(200, [&](Draw draw) { return eval(total_of(10, [&] { return row(draw); })); });
  check_few_plans(200, [&](Draw draw) { return eval(total_of(8, [&] { return roll(row(draw), draw(-2, 2)); })); });
  check_few_plans(200, [&](Draw draw) {
    return eval(total_of(3, [&] { return where(row(draw) > row(draw), row(draw), row(draw)); }));
  });
}

TEST_CASE("extents of 1 among many operands") {
  const Tensor table = noise({4, 6});
  check_few_plans(200, [&](Draw draw) {
    return eval(total_of(8, [&] {
      const auto rows = table(slice(draw(1, 3)));
      return sum(rows - max(rows, 0, keepdims), 0);
    }));
  });
}

TEST_CASE("a target that is one of the changing operands") {
  check_few_plans(200, [&](Draw draw) {
    Tensor table = counting<float>({8, 4});
    table[draw(0, 7)] = total_of(8, [&] { return table[draw(0, 7)]; });
    return table;
  });
  check_few_plans(200, [&](Draw draw) {
    Tensor table = counting<float>({8, 4});
    table = stack(several(8, [&] { return table[draw(0, 7)]; }));
    return table;
  });
}

TEST_CASE("a bad index in the last of the changing pieces leaves the target as it was") {
  const Tensor table = noise({6, 2});
  const Tensor<int> bad = {0, 2};
  Tensor target = zeros<float>({7, 2});
  for (int seed = 0; seed < 20; ++seed) {
    Draw draw(seed);
    Pieces pieces = several(6, [&] { return table[draw(0, 5)]; });
    pieces.emplace_back(table[0](bad));
    CHECK_THROWS_AS(target = stack(pieces), IndexError);
  }
  CHECK(holds(target, zeros<float>({7, 2})));
}

TEST_CASE("the gradient of rows that are drawn with repeats counts each draw") {
  Tensor table = ones<float>({6, 3});
  table.set_requires_grad();
  Tensor expected = zeros<float>({6, 3});
  for (int seed = 0; seed < 20; ++seed) {
    Draw draw(seed);
    const Tensor batch = stack(several(6, [&] {
      const std::int64_t row = draw(0, 5);
      expected[row] += 2;
      return table[row];
    }));
    backward(sum(batch * batch));
  }
  CHECK(holds(table.grad(), expected));
}

TEST_CASE("a variant that keeps coming back is compiled after all, and fused") {
  const SavedSettings saved;
  set_backend(Backend::jit);
  set_specialization(Specialization::automatic);
  const Tensor x = noise({64});
  Tensor out = x;
  const auto join = [&](std::int64_t first, std::int64_t second, std::int64_t third) {
    out = concat({x(slice(first)), x(slice(first, second)), x(slice(second, third)), x(slice(third, _))}) * x;
  };
  for (int pattern = 0; pattern < 7; ++pattern) {
    const int first = 5 * (pattern & 1), second = first + 3 * (pattern & 2);
    join(first, second, second + 2 * (pattern & 4));
  }
  for (int call = 0; call < 300; ++call) join(5, 11, 19);
  const Profiler profiler;
  join(5, 11, 19);
  const Report report = profiler.report();
  REQUIRE(report.rows.size() == 1);
  CHECK(report.rows[0].expression == "concat(a, b, etc.)*e");
  CHECK(report.rows[0].temporary_bytes == 0);
  CHECK(holds(out, x * x));
}

}  // namespace
}  // namespace weft::testing

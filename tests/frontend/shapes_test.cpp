// Joining, splitting, repeating, diagonals, borders and windows.

#include <doctest/doctest.h>

#include <array>
#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

using Complex = std::complex<float>;

/// Runs `check` on 0, 1, 2, ... in this shape, as stored data and as a formula.
template <class Check>
void stored_and_lazy(const Shape& shape, Check check) {
  const Tensor block = counting(shape);
  SUBCASE("stored") { check(Lazy(block)); }
  SUBCASE("lazy") { check(Lazy(block + 0)); }
}

TEST_CASE("concat") {
  stored_and_lazy({2, 2}, [](const Lazy<int>& x) {
    CHECK(holds(concat({x, 2 * x[slice(1)]}), {{0, 1}, {2, 3}, {0, 2}}));
    CHECK(holds(concat({x, x(_, slice(0)), x(_, slice(1, _))}, -1), {{0, 1, 1}, {2, 3, 3}}));
    CHECK(holds(concat({transpose(x), x[1], max(x)}, none), {0, 2, 1, 3, 2, 3, 3}));
    CHECK(holds(concat({x}, 1), x));
    CHECK(eval(concat({x[slice(0)], x[slice(0)]}, 1)).shape() == Shape{0, 4});
    CHECK_ERROR(ShapeError, concat({x, x[slice(1)]}, 1), "concat", "(2, 2)", "(1, 2)");
    CHECK_ERROR(ShapeError, concat({x, x[0]}), "concat", "(2,)");
    CHECK_ERROR(ShapeError, concat({x, x}, 2), "concat", "axis 2");
    CHECK_ERROR(ShapeError, concat({sum(x), sum(x)}), "concat", "()");
  });
  CHECK_ERROR(ShapeError, concat(std::vector<Tensor<int>>()), "concat", "nothing");
  const auto huge = broadcast_to(zeros<bool>({}), {INT64_MAX / 2 + 1});
  CHECK_ERROR(ShapeError, concat({huge, huge}), "concat", "63 bits");
}

TEST_CASE("joined operands are promoted together") {
  const Tensor<std::int16_t> low = {-1};
  const Tensor<std::uint16_t> high = {65535};
  const Tensor<float> half = {0.5};
  static_assert(std::is_same_v<decltype(concat({low, high})), Lazy<std::int32_t>>);
  static_assert(std::is_same_v<decltype(concat({low, high, half})), Lazy<float>>);
  static_assert(std::is_same_v<decltype(stack({low > 0, high > 0})), Lazy<bool>>);
  CHECK(holds(concat({low, high, half}), {-1, 65535, 0.5}));
  CHECK(holds(astype<float>(concat({astype<float16>(half), low < 0})), {0.5, 1}));
  CHECK(holds(imag(concat({half, half * Complex(0, 4)})), {0, 2}));
}

TEST_CASE("stack and its kin") {
  stored_and_lazy({3}, [](const Lazy<int>& x) {
    CHECK(holds(stack({x, -x}), {{0, 1, 2}, {0, -1, -2}}));
    CHECK(holds(stack({x, -x}, -1), {{0, 0}, {1, -1}, {2, -2}}));
    CHECK(holds(stack({min(x), max(x)}), {0, 2}));
    CHECK(holds(hstack({max(x), x}), {2, 0, 1, 2}));
    CHECK(holds(vstack({x, stack({x, -x})}), {{0, 1, 2}, {0, 1, 2}, {0, -1, -2}}));
    CHECK(holds(column_stack({x, stack({x, -x}, 1)}), {{0, 0, 0}, {1, 1, -1}, {2, 2, -2}}));
    CHECK_ERROR(ShapeError, stack({x, x[slice(2)]}), "stack", "(3,)", "(2,)");
    CHECK_ERROR(ShapeError, stack({x, x}, 2), "stack", "axis 2");
  });
}

TEST_CASE("split and unstack give views, which join again") {
  Tensor t = counting({40, 6});
  static_assert(std::is_same_v<decltype(split(t, 2)), std::vector<View<int>>>);
  static_assert(std::is_same_v<decltype(unstack(t + 1)), std::vector<Lazy<int>>>);
  CHECK(holds(stack(unstack(t)), t));
  CHECK(holds(stack(unstack(t + 0, -1)), transpose(t)));
  CHECK(holds(concat(split(t, 3, 1), 1), t));
  CHECK(unstack(t[slice(0)]).empty());
  split(t, 2, 1)[1](0, 0) = -1;
  CHECK(t(0, 3) == -1);
  CHECK_ERROR(ShapeError, split(t, 4, 1), "split", "(40, 6)", "4 equal");
  CHECK_ERROR(ShapeError, array_split(t, 0), "array_split", "0 parts");
  CHECK_ERROR(ShapeError, unstack(sum(t)), "unstack", "()");
}

TEST_CASE("split takes positions as slices take bounds") {
  const Tensor t = counting({7});
  const auto sizes = [](const std::vector<View<const int>>& parts) {
    Shape lengths;
    for (const auto& part : parts) lengths.push_back(part.size());
    return lengths;
  };
  CHECK(sizes(split(t, {2})) == Shape{2, 5});
  CHECK(sizes(split(t, {2, -1, 100})) == Shape{2, 4, 1, 0});
  CHECK(sizes(split(t, std::vector{5, 3})) == Shape{5, 0, 4});
  CHECK(sizes(split(t, Tensor<int>{1, 2} * 2)) == Shape{2, 2, 3});
  CHECK(sizes(array_split(t, 3)) == Shape{3, 2, 2});
  CHECK(holds(split(t, {5, 3})[2], {3, 4, 5, 6}));
}

TEST_CASE("ravel, flatten and swapaxes") {
  Tensor t = counting({2, 1, 3});
  CHECK(holds(flatten(swapaxes(t, 0, -1)), {0, 3, 1, 4, 2, 5}));
  CHECK(holds(swapaxes(t + 0, 1, 1), t));
  CHECK(holds(ravel(max(t)), {5}));
  ravel(t)(1) = 10;
  swapaxes(t, 0, 1)(0, 1, 0) = 30;
  CHECK(holds(ravel(t), {0, 10, 2, 30, 4, 5}));
  CHECK_ERROR(ShapeError, swapaxes(t, 0, 3), "swapaxes", "axis 3");
}

TEST_CASE("roll") {
  stored_and_lazy({2, 3}, [](const Lazy<int>& x) {
    CHECK(holds(roll(x, 1), {{5, 0, 1}, {2, 3, 4}}));
    CHECK(holds(roll(x, -1, -1), {{1, 2, 0}, {4, 5, 3}}));
    CHECK(holds(roll(x, 1, {0, 1}), {{5, 3, 4}, {2, 0, 1}}));
    CHECK(holds(roll(x, {1, 2}, {0, 1}), {{4, 5, 3}, {1, 2, 0}}));
    CHECK(holds(roll(x, {1, 4}, {1, 1}), roll(x, 2, 1)));
    CHECK(holds(roll(x, INT64_MAX, 1), roll(x, 1, 1)));
    CHECK(holds(roll(x, INT64_MIN, 1), roll(x, 1, 1)));
    CHECK(item(roll(max(x), 3)) == 5);
    CHECK(eval(roll(x[slice(0)], 1, 0)).shape() == Shape{0, 3});
    CHECK_ERROR(ShapeError, roll(x, {1, 2, 3}, {0, 1}), "roll", "(1, 2, 3)");
    CHECK_ERROR(ShapeError, roll(x, 1, 2), "roll", "axis 2");
  });
}

TEST_CASE("a tensor can be rolled onto itself, and a new shift compiles nothing") {
  Tensor t = counting({101});
  t = roll(t, 1);
  const auto compiled = stats().compiled;
  std::int64_t total = 1;
  for (const int shift : {0, 7, -30, 101, 5000}) {
    t = roll(t, shift);
    total += shift;
    CHECK(holds(t, tabulate<int>({101}, [&](std::int64_t i) { return ((i - total) % 101 + 101) % 101; })));
  }
  CHECK(stats().compiled == compiled);
}

TEST_CASE("tile and repeat") {
  stored_and_lazy({2, 2}, [](const Lazy<int>& x) {
    CHECK(holds(tile(x, 2), {{0, 1, 0, 1}, {2, 3, 2, 3}}));
    CHECK(holds(tile(x[1], {2, 1, 2}), {{{2, 3, 2, 3}}, {{2, 3, 2, 3}}}));
    CHECK(holds(tile(x, {2, 1}), {{0, 1}, {2, 3}, {0, 1}, {2, 3}}));
    CHECK(holds(tile(max(x), 2), {3, 3}));
    CHECK(eval(tile(x, {0, 3})).shape() == Shape{0, 6});
    CHECK(holds(repeat(x, 2), {0, 0, 1, 1, 2, 2, 3, 3}));
    CHECK(holds(repeat(x, 2, 0), {{0, 1}, {0, 1}, {2, 3}, {2, 3}}));
    CHECK(holds(repeat(x, {1, 2}, -1), {{0, 1, 1}, {2, 3, 3}}));
    CHECK(holds(repeat(x, ravel(x)), {1, 2, 2, 3, 3, 3}));
    CHECK(holds(repeat(x[1], max(x)), {2, 2, 2, 3, 3, 3}));
    CHECK(eval(repeat(x, {0, 0}, 0)).shape() == Shape{0, 2});
    CHECK_ERROR(ShapeError, tile(x, -1), "tile", "negative");
    CHECK_ERROR(ShapeError, tile(x, INT64_MAX / 2), "63 bits");
    CHECK_ERROR(ShapeError, repeat(x, {1, -1}, 0), "repeat", "-1");
    CHECK_ERROR(ShapeError, repeat(x, {1, 2, 3}, 0), "repeat", "3 counts", "(2, 2)");
    CHECK_ERROR(ShapeError, repeat(x, x), "repeat", "(2, 2)");
    CHECK_ERROR(TypeError, repeat(x, x[0] / 2, 0), "repeat", "float64");
  });
}

TEST_CASE("meshgrid and broadcasting") {
  const Tensor<int> x = {1, 2, 3};
  const auto [columns, rows] = meshgrid(x, arange<float>(2));
  static_assert(std::is_same_v<decltype(columns), const View<const int>>);
  CHECK(holds(columns, {{1, 2, 3}, {1, 2, 3}}));
  CHECK(holds(rows, {{0, 0, 0}, {1, 1, 1}}));
  CHECK(holds(stack(meshgrid(x, x[slice(1)], Indexing::ij), -1), {{{1, 1}}, {{2, 1}}, {{3, 1}}}));
  CHECK(meshgrid(std::vector{x[slice(1)], x[slice(2)], x.view()})[2].shape() == Shape{2, 1, 3});
  CHECK_ERROR(ShapeError, meshgrid(x, rows), "meshgrid", "(2, 3)");

  const auto [wide, tall] = broadcast_arrays(x, rows(_, slice(1)));
  CHECK(wide.strides() == Strides{0, 1});
  CHECK(holds(tall, rows));
  CHECK(broadcast_arrays(std::vector{x, counting({2, 1})})[0].shape() == Shape{2, 3});
  CHECK_ERROR(ShapeError, broadcast_arrays(x, x[slice(2)]), "broadcast_arrays", "(3,)", "(2,)");
  CHECK(broadcast_shapes({2, 1}, {3}) == Shape{2, 3});
  CHECK(broadcast_shapes({1}, {}, {4, 1, 1}, Shape{0}, Shape{5, 1}) == Shape{4, 5, 0});
  CHECK_ERROR(ShapeError, broadcast_shapes({2}, {3}), "broadcast_shapes", "(2,)", "(3,)");
}

TEST_CASE("triangles and diagonals") {
  stored_and_lazy({2, 3}, [](const Lazy<int>& x) {
    CHECK(holds(tril(x + 1), {{1, 0, 0}, {4, 5, 0}}));
    CHECK(holds(triu(x + 1, 1), {{0, 2, 3}, {0, 0, 6}}));
    CHECK(holds(tril(x > 0, -1), {{false, false, false}, {true, false, false}}));
    CHECK(holds(triu(x, INT64_MIN), x));
    CHECK(holds(diagonal(x, 1), {1, 5}));
    CHECK(holds(diagonal(x, -1, 1, 0), {1, 5}));
    CHECK(holds(diag(x, -1), {3}));
    CHECK(eval(diagonal(x, INT64_MIN)).shape() == Shape{0});
    CHECK(holds(diag(x[1][slice(2)], -1), {{0, 0, 0}, {3, 0, 0}, {0, 4, 0}}));
    CHECK(holds(diag(x[1][slice(1)], 1), {{0, 3}, {0, 0}}));
    CHECK(holds(diag(x[1][slice(0)], 1), {{0}}));
    CHECK(holds(trace(stack({x, -x})), {4, -4}));
    CHECK(item(trace(x, 7)) == 0);
    CHECK_ERROR(ShapeError, tril(x[0]), "tril", "(3,)");
    CHECK_ERROR(ShapeError, trace(x[0]), "trace", "(3,)");
    CHECK_ERROR(ShapeError, diagonal(x, 0, 1, -1), "diagonal", "twice");
    CHECK_ERROR(ShapeError, diag(sum(x)), "diag", "()");
  });
  Tensor t = full<float>({2, 2}, nan32);
  diagonal(t) = 1;
  CHECK(holds(tril(t), {{1, 0}, {nan32, 1}}));
}

TEST_CASE("sliding_window") {
  stored_and_lazy({4, 5}, [](const Lazy<int>& x) {
    CHECK(holds(sliding_window(x[0], 3), {{0, 1, 2}, {1, 2, 3}, {2, 3, 4}}));
    CHECK(holds(max(sliding_window(x, {2, 3}, Axes{0, 1}, Step{2, 2}), {2, 3}), {{7, 9}, {17, 19}}));
    CHECK(holds(sliding_window(x, {3, 1}, {-1, 0}, Step{2})[1][1], {{12}, {13}, {14}}));
    CHECK(holds(sliding_window(x[1], 2, Step{INT64_MAX}), {{5, 6}}));
    CHECK(eval(sliding_window(x, 0, 1)).shape() == Shape{4, 6, 0});
    CHECK_ERROR(ShapeError, sliding_window(x, {5, 1}), "sliding_window", "(5, 1)", "(4, 5)");
    CHECK_ERROR(ShapeError, sliding_window(x, 2), "sliding_window", "(2,)", "(4, 5)");
    CHECK_ERROR(ShapeError, sliding_window(x, {2, 2}, Step{0}), "sliding_window", "steps (0,)");
    CHECK_ERROR(ShapeError, sliding_window(x, 2, 0, Step{1, 1}), "sliding_window", "steps (1, 1)");
  });
  Tensor t = counting({4, 5});
  static_assert(std::is_same_v<decltype(sliding_window(t, {3, 3})), View<const int>>);
  CHECK(sliding_window(t, {3, 3}, Axes{0, 1}, Step{1, 2}).strides() == Strides{5, 2, 5, 1});
}

/// The element of a vector that `pad` shows at a position outside it, found one bounce at a time.
std::int64_t source_of(std::int64_t position, std::int64_t extent, PadMode mode) {
  if (mode == PadMode::edge || extent == 1) return std::clamp<std::int64_t>(position, 0, extent - 1);
  while (position < 0 || position >= extent) {
    const std::int64_t gap = mode == PadMode::symmetric ? 1 : 0;
    if (mode == PadMode::wrap) {
      position += position < 0 ? extent : -extent;
    } else {
      position = position < 0 ? -position - gap : 2 * (extent - 1) + gap - position;
    }
  }
  return position;
}

TEST_CASE("pad extends by any width in every mode") {
  for (const PadMode mode : {PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap}) {
    for (const auto& [extent, before] : {std::pair{1, 2}, {2, 0}, {3, 2000}, {70, 3}}) {
      CAPTURE(static_cast<int>(mode));
      CAPTURE(extent);
      const auto expected = [&](std::int64_t i) { return source_of(i - before, extent, mode); };
      CHECK(holds(pad(counting({extent}), {before, 9}, mode), tabulate<int>({extent + before + 9}, expected)));
    }
  }
}

TEST_CASE("pad") {
  stored_and_lazy({2, 2}, [](const Lazy<int>& x) {
    CHECK(holds(pad(x, {{1, 0}, {0, 1}}, 9), {{9, 9, 9}, {0, 1, 9}, {2, 3, 9}}));
    CHECK(holds(pad(x, {{1, 0}, {0, 1}}, PadMode::edge), {{0, 1, 1}, {0, 1, 1}, {2, 3, 3}}));
    CHECK(holds(pad(x, {0, 1}, PadMode::wrap), {{0, 1, 0}, {2, 3, 2}, {0, 1, 0}}));
    CHECK(holds(pad(x, std::vector<std::array<int, 2>>{{0, 0}, {1, 0}}), {{0, 0, 1}, {0, 2, 3}}));
    CHECK(holds(pad(x[0], 1, max(x)), {3, 0, 1, 3}));
    CHECK(holds(pad(x[0][slice(0)], {{1, 1}}, 7), {7, 7}));
    CHECK(holds(pad(x[0] == 0, 1), {false, true, false, false}));
    CHECK(item(pad(max(x), 1)) == 3);
    CHECK_ERROR(ShapeError, pad(x, -1), "pad", "-1", "negative");
    CHECK_ERROR(ShapeError, pad(x, {{1, 1}, {1, 1}, {1, 1}}), "pad", "3 pairs", "(2, 2)");
    CHECK_ERROR(ShapeError, pad(x, INT64_MAX), "pad", "63 bits");
    CHECK_ERROR(ShapeError, pad(x[slice(0)], 1, PadMode::edge), "pad", "(0, 2)", "empty");
    CHECK_ERROR(ShapeError, pad(x, 1, x), "pad", "(2, 2)");
    CHECK_ERROR(TypeError, pad(x, 1, 0.5), "pad", "0.5", "int32");
    CHECK_ERROR(TypeError, pad(x, 1, mean(x)), "pad", "float64", "int32");
  });
  CHECK(holds(imag(pad(ones<Complex>({1}), 1, Complex(1, 2))), {2, 0, 2}));
}

TEST_CASE("diff") {
  stored_and_lazy({2, 3}, [](const Lazy<int>& x) {
    CHECK(holds(diff(x * x), {{1, 3}, {7, 9}}));
    CHECK(holds(diff(x * x, 0), {{9, 15, 21}}));
    CHECK(holds(diff(x * x, DiffOrder{2}), {{2}, {2}}));
    CHECK(holds(diff(x, DiffOrder{0}), x));
    CHECK(eval(diff(x, DiffOrder{INT64_MAX})).shape() == Shape{2, 0});
    CHECK(holds(diff(x, Prepend{10}, Append{x(_, slice(1))}), {{-10, 1, 1, -2}, {-7, 1, 1, -2}}));
    CHECK(holds(diff(x == 1), {{true, true}, {false, false}}));
    CHECK_ERROR(ShapeError, diff(sum(x)), "diff", "()");
    CHECK_ERROR(ShapeError, diff(x, DiffOrder{-1}), "diff", "-1");
    CHECK_ERROR(ShapeError, diff(x, Append{x[0]}), "diff", "(2, 3)", "(3,)");
    CHECK_ERROR(TypeError, diff(x, Prepend{0.5}), "diff", "0.5");
  });
}

TEST_CASE("operands whose dtype is known only at run time") {
  Tensor t = counting({2, 2});
  const AnyTensor x = t;
  CHECK(holds(concat({x, t / 2}).as<double>(), {{0, 1}, {2, 3}, {0, 0.5}, {1, 1.5}}));
  CHECK(holds(stack(unstack(x), 1).as<int>(), transpose(t)));
  CHECK(holds(diff(pad(x[1], 1, 7)).as<int>(), {-5, 1, 4}));
  CHECK(holds(trace(matmul(x, t)).as<std::int64_t>(), trace(einsum("ij,jk", t, x).as<int>())));
  CHECK(holds(cumulative_sum(tile(x[1], 2)).as<std::int64_t>(), {2, 5, 7, 10}));
  diagonal(x) = 9;
  CHECK(holds(t, {{9, 1}, {2, 9}}));
}

TEST_CASE("a mask moves along with its elements") {
  const Tensor t = counting({4}) + 1;
  const auto m = masked(t, t == 2);
  const auto shown = [](const auto& x) { return filled(x, -1); };
  CHECK(holds(shown(concat({m, t[slice(1)] / 2})), {1, -1, 3, 4, 0.5}));
  CHECK(holds(shown(stack(split(m, 2), 1)), {{1, 3}, {-1, 4}}));
  CHECK(holds(shown(repeat(roll(m, 1), {0, 1, 2, 0})), {1, -1, -1}));
  CHECK(holds(shown(pad(m, {2, 0}, PadMode::reflect)), {3, -1, 1, -1, 3, 4}));
  CHECK(holds(shown(pad(m, {1, 0}, 7)), {7, 1, -1, 3, 4}));
  CHECK(holds(shown(sum(sliding_window(m, 2), 1)), {1, 3, 7}));
  CHECK(holds(shown(trace(diag(m))), sum(t) - 2));
  CHECK(holds(shown(diff(m, Prepend{-4})), {5, -1, -1, 1}));
  CHECK(holds(shown(cumulative_sum(m)), {1, -1, 4, 8}));
  CHECK(holds(shown(cumulative_prod(m, include_initial)), {1, 1, -1, 3, 12}));
}

TEST_CASE("joins and borders fuse into their readers") {
  const Tensor image = noise({1000, 1000});
  const auto fuses = [&](const Lazy<float>& x) {
    const Explanation why = explain(x);
    CAPTURE(why);
    CHECK(why.kernels == 1);
    CHECK(why.temporary_bytes < image.nbytes() / 4);
  };
  fuses(sum(concat({image, 2 * image})));
  fuses(sum(stack({image, 2 * image}, -1)));
  fuses(sum(sliding_window(pad(image, 1), {3, 3}), {2, 3}));
  fuses(sum(sliding_window(pad(image, 1, PadMode::reflect), {3, 3}), {2, 3}));
  fuses(roll(image, 1, 0) + roll(image, -1, 1) - tril(image));
  fuses(sum(repeat(tile(image, 2), 2, 0)));
}

}  // namespace
}  // namespace weft::testing

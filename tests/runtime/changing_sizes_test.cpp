// Random programs, each run at many sizes. A generic plan assumes what it has seen, so some of the sizes break that.

#include <doctest/doctest.h>

#include <cstdint>
#include <vector>

#include <weft/weft.hpp>

#include "runtime/dispatch/plan_cache.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using Matrix = Lazy<float>;

/// The numbers that a program takes from its caller.
struct Sizes {
  std::int64_t rows, columns, gap, width, step;
};

Matrix along(const Matrix& x, int axis, const Slice& part) { return axis == 0 ? x(part) : x(_, part); }

Matrix filtered(const Matrix& x, int axis, PadMode mode, const Sizes& sizes) {
  const std::int64_t after = sizes.width / 2;
  const Matrix padded =
      axis == 0 ? pad(x, {{sizes.width, after}, {0, 0}}, mode) : pad(x, {{0, 0}, {sizes.width, after}}, mode);
  return sum(sliding_window(padded, {sizes.width + 1}, Axes{axis}, Step{sizes.step}) * noise({sizes.width + 1}), -1);
}

Matrix one_step(const Matrix& x, Dice& dice, const Sizes& sizes) {
  const int axis = static_cast<int>(dice.below(2));
  const std::int64_t extent = x.shape(axis);
  const std::int64_t margin = std::min(sizes.width, extent - 1);
  switch (dice.below(12)) {
    case 0: return tanh(x) * along(x, axis, slice(_, _, -1));
    case 1: return along(x, axis, slice(margin, _)) - along(exp(x / 8), axis, slice(extent - margin));
    case 2: return along(sin(x), axis, slice(margin / 2, _, sizes.step));
    case 3:
    case 4:
      return filtered(
          x, axis, dice.pick({PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap}),
          sizes);
    case 5: return x - mean(x, axis, keepdims);
    case 6: return x + roll(x, sizes.width, axis);
    case 7: return concat({along(x, axis, slice(margin + 1)), 2 * x}, axis);
    case 8: return matmul(x, noise({x.shape(1), sizes.width + 2}));
    case 9: return reshape(transpose(x), x.shape()) + x;
    case 10: return x * noise({x.shape(1)}) + median(sliding_window(x, {margin + 1}, Axes{axis}), -1)(0, 0);
    default: return take(softmax(x, 1 - axis), Tensor<std::int64_t>{0, extent - 1, extent / 2}, axis);
  }
}

/// Mostly one number changes, by a little. Now and then an extent is tiny, or longer than a reduction's block.
void change(Sizes& sizes, Dice& dice) {
  std::int64_t& extent = dice.percent(50) ? sizes.rows : sizes.columns;
  const std::uint64_t sort = dice.below(12);
  if (sort < 7) extent = std::min<std::int64_t>(extent, 90) + dice.between(1, 9);
  if (sort == 7) extent = dice.between(1, 4);
  if (sort == 8 && sizes.rows * sizes.columns / extent < 20) extent = dice.between(2040, 4200);
  if (sort == 9) sizes.width = dice.between(1, 5);
  if (sort == 10) sizes.gap = dice.between(0, 40);
  if (sort == 11) sizes.step = dice.between(1, 3);
}

TEST_CASE("a program gives the interpreter's bits at every size") {
  const SavedSettings saved;
  for (std::uint64_t seed = first_seed(); seed < first_seed() + program_count_or(40); ++seed) {
    CAPTURE(seed);
    runtime::drop_plans();
    set_specialization(seed % 4 == 0 ? Specialization::never : Specialization::automatic);
    Dice sizing(~seed);
    Sizes sizes{sizing.between(2, 30), sizing.between(2, 90), sizing.pick({0, 2}), sizing.between(1, 3),
                sizing.pick({1, 1, 2})};
    std::vector<std::pair<Matrix, Tensor<float>>> results;
    set_backend(Backend::jit);
    // All are compiled first, since a change of backend empties the thread's caches.
    for (int run = 0; run < 30; ++run, change(sizes, sizing)) {
      const Tensor stored = noise({sizes.rows, sizes.columns + sizes.gap}, seed);
      Matrix x = stored(_, slice(sizes.gap, _));
      Dice dice(seed);
      for (std::uint64_t left = 1 + dice.below(3); left > 0; --left) x = one_step(x, dice, sizes);
      results.emplace_back(x, x);
    }
    set_backend(Backend::interpreter);
    for (const auto& [formula, compiled] : results) REQUIRE(holds(compiled, formula));
  }
}

}  // namespace
}  // namespace weft::testing

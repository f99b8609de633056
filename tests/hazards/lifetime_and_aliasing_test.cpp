#include <doctest/doctest.h>

#include <cstdint>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/tiling.hpp"

namespace weft::testing {
namespace {

auto formula_over_locals(const Tiling& tile) {
  const Tensor<double> t = tile.of<double>({1, 2, 3}) + 1;
  const double k = 0.5;
  return t * t * k;
}

auto formula_over_local_formulas(const Tiling& tile) {
  const auto t = tile.of<double>({1, 2, 3}) + 1;
  const double k = 0.5;
  return t * t * k;
}

TEST_CASE("an expression outlives the locals that it was built from") {
  at_every_scale([](const Tiling& tile) {
    const auto first = formula_over_locals(tile);
    const auto second = formula_over_local_formulas(tile);
    const Tensor expected = tile.of<double>({2, 4.5, 8});  // Would take over any storage that was freed.
    CHECK(holds(first, expected));
    CHECK(holds(second, expected));
  });
}

TEST_CASE("a shifted copy reads the old values") {
  at_every_scale([](const Tiling& tile) {
    const std::int64_t size = 5 * tile.copies;
    Tensor a = arange(size) * 10;
    a(slice(1, _)) = a(slice(_, -1));
    CHECK(holds(a, tabulate<std::int64_t>({size}, [](std::int64_t i) { return i == 0 ? 0 : 10 * (i - 1); })));
  });
}

TEST_CASE("adding a matrix's own transpose reads the old values") {
  Tensor<std::int32_t> a = {{0, 1}, {5, 2}};
  a += transpose(a);
  CHECK(holds(a, {{0, 6}, {6, 4}}));

  const SavedSettings saved;
  set_num_threads(3);
  for (const int side : {37, 601}) {
    Tensor b = counting({side, side});
    b += transpose(b);
    CHECK(holds(b, tabulate<int>(b.shape(), [&](std::int64_t i) { return i + i % side * side + i / side; })));
  }
}

}  // namespace
}  // namespace weft::testing

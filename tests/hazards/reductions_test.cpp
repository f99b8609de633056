#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/tiling.hpp"

namespace weft::testing {
namespace {

TEST_CASE("the extremes propagate NaN, and their positions are the first NaN's") {
  at_every_scale([](const Tiling& tile) {
    const Tensor x = tile.f32({4, nan32, 9, nan32});
    CHECK(std::isnan(item(max(x))));
    CHECK(std::isnan(item(min(x))));
    CHECK(holds(maximum(x, 5), tile.f32({5, nan32, 9, nan32})));
    CHECK(item(argmax(x)) == 1);
    CHECK(item(argmin(x)) == 1);
  });
}

TEST_CASE("one NaN is found along either axis, wherever it is") {
  at_every_scale([](const Tiling& tile) {
    const std::int64_t rows = 2 * tile.copies;
    Tensor x = ones<float>({rows, 3});
    x(rows - 1, 0) = x(rows / 2, 1) = nan32;
    const Tensor transposed = transpose(x);
    CHECK(holds(max(x, 0), {nan32, nan32, 1}));
    CHECK(holds(min(transposed, 1), {nan32, nan32, 1}));
    CHECK(holds(argmin(x, 0), {rows - 1, rows / 2, 0}));
    CHECK(holds(argmax(transposed, 1), {rows - 1, rows / 2, 0}));
  });
}

TEST_CASE("a sum down long columns does not stall at 2^24") {
  CHECK(holds(sum(ones<float>({20'000'000, 2}), 0), {2e7, 2e7}));
}

TEST_CASE("variance is centred") {
  CHECK(item(var(Tensor<float>{10001, 10003, 10005, 10007})) == 5);
  at_every_scale([](const Tiling& tile) {
    CHECK(item(var(tile.f32({10001, 10003, 10005, 10007}))) == doctest::Approx(5).epsilon(1e-3));
  });
}

TEST_CASE("reductions of nothing") {
  at_every_scale([](const Tiling& tile) {
    const Tensor z = zeros({0, 3 * tile.copies});
    CHECK(holds(sum(z, 0), tile.of<double>({0, 0, 0})));
    CHECK(eval(sum(z, 1)).shape() == Shape{0});
    CHECK(std::isnan(item(mean(z))));
  });
}

}  // namespace
}  // namespace weft::testing

#include <doctest/doctest.h>

#include <cstdint>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/tiling.hpp"

namespace weft::testing {
namespace {

TEST_CASE("a product rounds the same way wherever it is recomputed") {
  at_every_scale([](const Tiling& tile) {
    // An FMA in the subtraction would see the product unrounded, and give NaN.
    const auto y = tile.f32({1.1, 2.3, 0.7}) * 1e12F;
    const auto e = exp(y - max(y));
    CHECK(holds(e / sum(e), tile.f32({0, 1 / static_cast<float>(tile.copies), 0})));
  });
}

TEST_CASE("a scalar rounds to the nearest float, and a tie to the even one") {
  const Tensor one = ones<float>({1});
  for (const double scalar : {0.1, -1e-3, 1 + 0x1p-24, 1 + 0x3p-24, 1 + 0x1.00001p-24, 2 - 0x1p-25, 0x1p-126,
                              0x1.fffffffp-127, 0x1.8p-149, 1e-60, 0x1.fffffefp127, 0x1.ffffffp127, -1e60, 0.0}) {
    CHECK(item(one * scalar) == static_cast<float>(scalar));
  }
  CHECK(item(one * 16'777'219) == 16'777'220);
}

TEST_CASE("a cast and its inverse are not optimised away") {
  at_every_scale([](const Tiling& tile) {
    const Tensor x = tile.of<double>({16'777'217, 1e300, -2.5});
    CHECK(holds(astype<double>(astype<float>(x)), tile.of<double>({16'777'216, inf32, -2.5})));
    CHECK(holds(astype<double>(astype<std::int16_t>(x)), tile.of<double>({32767, 32767, -2})));
  });
}

TEST_CASE("sine is right for a large argument, beside small ones") {
  at_every_scale(
      [](const Tiling& tile) { CHECK(is_near(sin(tile.f32({3e9, 0.5, 0})), tile.f32({0.9870049, 0.47942555, 0}))); });
}

TEST_CASE("tanh saturates at exactly 1") {
  at_every_scale([](const Tiling& tile) {
    const Tensor y = tanh(tile.f32({7.9, 50, -1e30}));
    CHECK(is_near(y, tile.f32({0.9999997, 1, -1}), 3e-7));
    CHECK(holds(y(slice(1, _, 3)), tile.f32({1})));
    CHECK(holds(y(slice(2, _, 3)), tile.f32({-1})));
  });
  CHECK(item(max(abs(tanh(linspace<float>(-20, 20, 1'000'000))))) == 1);
}

}  // namespace
}  // namespace weft::testing

// Expressions that differ in one respect must not share a plan.

#include <doctest/doctest.h>

#include <cstdint>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/tiling.hpp"

namespace weft::testing {
namespace {

TEST_CASE("the key covers the wiring") {
  at_every_scale([](const Tiling& tile) {
    const Tensor a = tile.f32({7}), b = tile.f32({2});
    const auto p = a + b;
    const auto q = a - b;
    CHECK(holds(p * q + p, tile.f32({54})));
    CHECK(holds(p * q + q, tile.f32({50})));

    // As Lazy, the two have one C++ type as well.
    const Lazy<float> lazy_p = p, lazy_q = q;
    CHECK(holds(lazy_p * lazy_q + lazy_p, tile.f32({54})));
    CHECK(holds(lazy_p * lazy_q + lazy_q, tile.f32({50})));
  });
}

TEST_CASE("the key covers the dtypes") {
  at_every_scale([](const Tiling& tile) {
    const auto plus_one = [](const Lazy<float>& x) { return eval(x + 1); };
    CHECK(holds(plus_one(astype<float>(tile.of<std::uint8_t>({200, 1}))), tile.f32({201, 2})));
    CHECK(holds(plus_one(astype<float>(tile.of<std::int8_t>({-56, 1}))), tile.f32({-55, 2})));
  });
}

TEST_CASE("the key covers the layout and the axes") {
  const SavedSettings saved;
  const Tensor x = counting({2, 2});
  const auto plus_one = [](const Lazy<int>& operand) { return eval(operand + 1); };
  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    set_specialization(choice);
    CHECK(holds(plus_one(x), {{1, 2}, {3, 4}}));
    CHECK(holds(plus_one(transpose(x)), {{1, 3}, {2, 4}}));
    CHECK(holds(plus_one(flip(x, 1)), {{2, 1}, {4, 3}}));
    CHECK(holds(plus_one(broadcast_to(x[0], {2, 2})), {{1, 2}, {1, 2}}));
    CHECK(holds(plus_one(max(x, 0)), {3, 4}));
    CHECK(holds(plus_one(max(x, 1)), {2, 4}));
    CHECK(holds(plus_one((x * x)(0, _)), {1, 2}));
    CHECK(holds(plus_one((x * x)(_, 0)), {1, 5}));
  }
}

}  // namespace
}  // namespace weft::testing

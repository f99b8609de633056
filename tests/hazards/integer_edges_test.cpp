#include <doctest/doctest.h>

#include <cstdint>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/tiling.hpp"

namespace weft::testing {
namespace {

TEST_CASE("division by zero gives zero, and no signal") {
  at_every_scale([](const Tiling& tile) {
    const Tensor x = tile.i32({7, -7, 0});
    const Tensor zero = tile.i32({0, 0, 0});
    CHECK(holds(floor_divide(x, zero), zero));
    CHECK(holds(x % zero, zero));
    CHECK(holds(floor_divide(x, 0), zero));
    CHECK(holds(x % 0, zero));
  });
}

TEST_CASE("the lowest integer divided by -1 wraps") {
  at_every_scale([](const Tiling& tile) {
    const Tensor lowest = tile.i32({INT32_MIN});
    CHECK(holds(floor_divide(lowest, tile.i32({-1})), lowest));
    CHECK(holds(lowest % tile.i32({-1}), tile.i32({0})));
    const Tensor lowest64 = tile.of<std::int64_t>({INT64_MIN});
    CHECK(holds(floor_divide(lowest64, -1), lowest64));
    CHECK(holds(lowest64 % -1, zeros_like(lowest64)));
  });
}

TEST_CASE("a shift by the width or more, or by a negative count, shifts every bit out") {
  at_every_scale([](const Tiling& tile) {
    CHECK(holds(tile.i32({5, 5}) << tile.i32({32, -1}), tile.i32({0, 0})));
    CHECK(holds(tile.i32({5, -5, -5}) >> tile.i32({32, 40, -1}), tile.i32({0, -1, -1})));
    CHECK(holds(tile.of<std::uint8_t>({255}) >> 8, tile.of<std::uint8_t>({0})));
  });
}

TEST_CASE("a float converts to an integer by truncating and saturating") {
  at_every_scale([](const Tiling& tile) {
    const Tensor x = tile.f32({nan32, inf32, -3e9, 0x1p31, -2.9});
    CHECK(holds(astype<std::int32_t>(x), tile.i32({0, INT32_MAX, INT32_MIN, INT32_MAX, -2})));
    CHECK(holds(astype<std::uint64_t>(x), tile.of<std::uint64_t>({0, UINT64_MAX, 0, 1U << 31, 0})));
  });
}

}  // namespace
}  // namespace weft::testing

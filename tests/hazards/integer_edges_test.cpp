#include <doctest/doctest.h>

#include <cstdint>
#include <limits>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/settings.hpp"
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

TEST_CASE("a reduction of a conversion is that of the stored conversion, for every pair of dtypes at their extremes") {
  CHECK(item(sum(astype<std::int64_t>(full<bfloat16>({64}, 0x1p30)))) == 68'719'476'736);
  CHECK(item(sum(astype<std::uint64_t>(full<float16>({9}, -1.5)))) == 0);

  const SavedSettings saved;
  set_specialization(Specialization::always);
  std::vector<DType> reals;
  for (std::size_t i = 0; i < std::size(detail::dtype_table); ++i) {
    if (!is_complex(static_cast<DType>(i))) reals.push_back(static_cast<DType>(i));
  }
  for (const DType from : reals) {
    // Each row repeats one value, for longer than a block of a reduction.
    const AnyTensor rows = visit_real_dtype(from, []<class T>(T) {
      const Tensor<T> extremes = {std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max(), T(-1)};
      return AnyTensor(eval(broadcast_to(extremes(_, newaxis), {3, 4200})));
    });
    const auto reductions = [&] {
      std::vector<AnyLazy> results;
      for (const DType to : reals) {
        const AnyLazy converted = astype(rows, to);
        results.insert(results.end(), {sum(converted, 1), sum(converted(_, slice(9)), 1), max(converted, 1)});
      }
      return eval(results);
    };
    set_backend(Backend::interpreter);
    const std::vector<AnyTensor> expected = reductions();
    set_backend(Backend::jit);
    const std::vector<AnyTensor> found = reductions();
    for (std::size_t i = 0; i < found.size(); ++i) {
      INFO(from, " to ", reals[i / 3]);
      CHECK(to_string(found[i]) == to_string(expected[i]));
    }
  }
}

}  // namespace
}  // namespace weft::testing

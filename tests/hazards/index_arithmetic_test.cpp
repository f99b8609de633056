#include <doctest/doctest.h>

#include <cstdint>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/tiling.hpp"

namespace weft::testing {
namespace {

TEST_CASE("positions past 2^31 are reached") {
  const SavedSettings saved;
  set_backend(Backend::jit);  // The interpreter would store every node of this size.
  constexpr std::int64_t size = (std::int64_t{1} << 31) + 8;
  Tensor a = zeros<std::uint8_t>({size});
  a(-1) = 7;
  CHECK(item(max(a + 1)) == 8);
  CHECK(item(argmax(a)) == 2'147'483'655);

  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    set_specialization(choice);
    CHECK(holds(a(slice(_, _, size - 1)) + 1, {1, 8}));
    CHECK(holds((a + 1)(slice(-2, _)), {1, 8}));
    CHECK(holds(reshape(a + 1, {2, -1})(_, -1), {1, 8}));
  }
}

TEST_CASE("a reversed block is dense, and not contiguous") {
  at_every_scale([](const Tiling& tile) {
    const Tensor x = tile.f32({1, 2, 3, 4});
    Tensor o = zeros_like(x);
    o(slice(_, _, -1)) = x(slice(_, _, -1)) * 3 + x;
    CHECK(holds(o, tile.f32({7, 9, 11, 13})));
  });
}

}  // namespace
}  // namespace weft::testing

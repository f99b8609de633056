// What WEFT_PRINT_PASSES shows.

#include <doctest/doctest.h>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/child_process.hpp"

namespace weft::testing {
namespace {

CHILD_CASE("sum specialised and generic") {
  const Tensor x = ones<float>({100'000});
  CHECK(item(sum(x * x)) == 100'000);
  set_specialization(Specialization::never);
  CHECK(item(sum(x + x)) == 200'000);
}

TEST_CASE("each pass shows the graph or the loops, or says that it left them") {
  const auto shows = [](std::string_view text) {
    return passes_in_child("sum specialised and generic", "WEFT_PRINT_PASSES=1", text);
  };
  CHECK(shows("weft: after capture:\n%0 float32 [100000] = load"));
  CHECK(shows("weft: after lift_concats: as before\nweft: after split_reductions:\n%0 "));
  CHECK(shows("weft: after schedule:\nnest 1:\n"));
  CHECK_FALSE(passes_in_child("sum specialised and generic", "", "weft: after"));
}

}  // namespace
}  // namespace weft::testing

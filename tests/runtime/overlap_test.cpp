// Assignment behaves as if the right side were computed first, with a temporary only where the overlap needs one.

#include <doctest/doctest.h>

#include <cstdint>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

/// Checks `target(a) = source(a)` against the same assignment from a copy, and returns the bytes of its temporaries.
template <class Target, class Source>
std::int64_t check_assignment(const Shape& shape, Target target, Source source) {
  Tensor a = noise(shape);
  Tensor copy = a;
  Tensor expected = a;
  target(expected) = source(copy);
  const std::int64_t temporary_bytes = explain(into(target(a)), source(a)).temporary_bytes;
  target(a) = source(a);
  CHECK(holds(a, expected));
  return temporary_bytes;
}

/// `ASSIGN(target, source)` is `target = source` on a square matrix `a`.
#define ASSIGN(target, ...)                                                 \
  check_assignment(                                                         \
      {side, side}, [](Tensor<float>& a) -> View<float> { return target; }, \
      [](Tensor<float>& a) { return __VA_ARGS__; })

TEST_CASE("an overlap that is harmless runs in place") {
  const SavedSettings saved;
  set_num_threads(3);
  for (const int side : {6, 38, 514}) {
    CAPTURE(side);
    CHECK(ASSIGN(a, a * 2) == 0);
    CHECK(ASSIGN(a, softmax(a)) == 0);
    CHECK(ASSIGN(flip(a), flip(a) + 1) == 0);
    CHECK(ASSIGN(transpose(a), transpose(a * a)) == 0);
    CHECK(ASSIGN(a(_, 0), a(_, 1)) == 0);
    CHECK(ASSIGN(a[0], a[1] + a[0]) == 0);
    CHECK(ASSIGN(a(_, slice(0, _, 2)), a(_, slice(1, _, 2))) == 0);
    CHECK(ASSIGN(a.view({-1})(slice(0, _, 2)), a.view({-1})(slice(1, _, 2)) + 1) == 0);
    CHECK(ASSIGN(a(_, slice(0, 3)), a(_, slice(3, 6))) == 0);
  }
}

TEST_CASE("any other overlap is right too") {
  const SavedSettings saved;
  set_num_threads(3);
  for (const int side : {6, 38, 514}) {
    CAPTURE(side);
    CHECK(ASSIGN(a, transpose(a)) <= 4 * side * side + 64);
    ASSIGN(a, flip(a) - a);
    ASSIGN(a(slice(1, _)), a(slice(_, -1)));
    ASSIGN(a(_, slice(_, -1)), a(_, slice(1, _)));
    ASSIGN(a(slice(1, -1)), a(slice(_, -2)) + a(slice(2, _)));
    ASSIGN(a, a - a[0]);
    ASSIGN(a, a / a(_, slice(0, 1)));
    ASSIGN(a, a - sum(a, 1));
    ASSIGN(a, a - mean(a));
    ASSIGN(a[2], sum(a, 0));
    ASSIGN(a(_, 2), sum(a, 0));
  }
}

TEST_CASE("a transpose in place needs a temporary, and one into other memory does not") {
  Tensor a = noise({300, 300});
  Tensor b = empty_like(a);
  CHECK(explain(into(a), transpose(a)).temporary_bytes > 0);
  CHECK(explain(into(b), transpose(a)).temporary_bytes == 0);
}

TEST_CASE("a tensor may take a new shape from itself") {
  Tensor a = counting({2, 3});
  a = transpose(a);
  CHECK(holds(a, {{0, 3}, {1, 4}, {2, 5}}));
  a = a[1];
  CHECK(holds(a, {1, 4}));
}

TEST_CASE("one line of code meets every overlap in turn") {
  constexpr int length = 100;
  for (const int start : {200, 100, 101, 99, 0, 150, 100, 1, 200}) {
    CAPTURE(start);
    Tensor a = counting({300});
    a(slice(start, start + length)) = a(slice(100, 200)) + 1;
    CHECK(holds(a(slice(start, start + length)), arange<int>(101, 201)));
  }
}

TEST_CASE("an update in place is applied once to each element") {
  for (int length = 0; length <= 70; ++length) {
    Tensor a = counting<float>({length});
    a += 1;
    CHECK(holds(a, tabulate<float>({length}, [](std::int64_t i) { return i + 1; })));
  }
}

}  // namespace
}  // namespace weft::testing

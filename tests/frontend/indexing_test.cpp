#include <doctest/doctest.h>

#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

/// Runs `check` on a (3, 4) matrix of 0 to 11, as stored data and as an expression.
template <class Check>
void stored_and_lazy(Check check) {
  const Tensor matrix = counting({3, 4});
  SUBCASE("stored") { check(matrix); }
  SUBCASE("lazy") { check(matrix + 0); }
}

TEST_CASE("one integer for each axis gives the element, bounds-checked") {
  stored_and_lazy([](const auto& a) {
    CHECK(a(1, 2) == 6);
    CHECK(a(-1, -4) == 8);
    CHECK(a(std::size_t{2}, std::int8_t{1}) == 9);
    CHECK_ERROR(IndexError, a(3, 0), "3");
    CHECK_ERROR(IndexError, a(0, -5), "-5");
    CHECK_ERROR(IndexError, a(0, SIZE_MAX));
    CHECK_ERROR(IndexError, a(0, 0, 0));
  });
}

TEST_CASE("brackets give the sub-tensor, and too few integers in parentheses say so") {
  stored_and_lazy([](const auto& a) {
    CHECK(holds(a[1], {4, 5, 6, 7}));
    CHECK(item(a[-1][2]) == 10);
    CHECK_ERROR(IndexError, a(1), "[");
    CHECK_ERROR(IndexError, a[3], "3");
  });
}

TEST_CASE("slices follow Python") {
  stored_and_lazy([](const auto& a) {
    CHECK(holds(a(_, slice(1, -1)), {{1, 2}, {5, 6}, {9, 10}}));
    CHECK(holds(a(slice(2)), {{0, 1, 2, 3}, {4, 5, 6, 7}}));
    CHECK(holds(a(0, slice(_, _, 3)), {0, 3}));
    CHECK(holds(a(slice(none, none, -1), 1), {9, 5, 1}));
    CHECK(holds(a(1, slice(-1, 0, -2)), {7, 5}));
    CHECK(holds(a(_, slice(1, _))(slice(1, _), slice(_, _, -2)), {{7, 5}, {11, 9}}));
    CHECK_ERROR(Error, a(slice(_, _, 0)), "step");
  });
}

TEST_CASE("slice bounds clamp") {
  stored_and_lazy([](const auto& a) {
    CHECK(holds(a(0, slice(-99, 99)), {0, 1, 2, 3}));
    CHECK(holds(a(0, slice(99, -99, -1)), {3, 2, 1, 0}));
    CHECK(holds(a(0, slice(INT64_MIN, INT64_MAX, INT64_MAX)), {0}));
    CHECK(holds(a(slice(_, _, INT64_MIN), 0), {8}));
    CHECK(eval(a(slice(2, 1))).shape() == Shape{0, 4});
    CHECK(eval(a(_, slice(9, _))).shape() == Shape{3, 0});
  });
}

TEST_CASE("newaxis and ellipsis") {
  stored_and_lazy([](const auto& a) {
    CHECK(a(ellipsis, newaxis).shape() == Shape{3, 4, 1});
    CHECK(a(newaxis, _, newaxis).shape() == Shape{1, 3, 1, 4});
    CHECK(holds(a(ellipsis, 1), {1, 5, 9}));
    CHECK(holds(a(1, ellipsis, 2, newaxis), {6}));
    CHECK(a(1, 2, ellipsis).ndim() == 0);
    CHECK_ERROR(IndexError, a(ellipsis, ellipsis), "ellipsis");
    CHECK_ERROR(IndexError, a(_, _, _));
    CHECK_ERROR(IndexError, a(_, 4), "4");
  });
}

TEST_CASE("indices of stored data give references and views") {
  Tensor a = zeros<int>({2, 3});
  static_assert(std::is_same_v<decltype(a(0, 0)), int&>);
  static_assert(std::is_same_v<decltype(a(_, 0)), View<int>>);
  static_assert(std::is_same_v<decltype(std::as_const(a)[0]), View<const int>>);
  a(0, 0) = 1;
  a[1] = {4, 5, 6};
  a(_, -1) += 10;
  CHECK(holds(a, {{1, 0, 10}, {4, 5, 16}}));
  CHECK(a(_, slice(_, _, -2)).strides() == Strides{3, -2});
}

TEST_CASE("a slice of an expression stays lazy") {
  Tensor a = counting({4});
  const auto tail = (a * 2)(slice(2, _));
  a(3) = 50;
  CHECK(holds(tail, {4, 100}));
}

TEST_CASE("a slice goes through broadcasts and reductions") {
  const Tensor a = counting({3, 4});
  CHECK(holds((a + a[0])(2, slice(1, 3)), {10, 12}));
  CHECK(holds((a - min(a, 1, keepdims))(slice(1, _), -1), {3, 3}));
  CHECK(holds(sum(a, 0)(slice(_, _, -2)), {21, 15}));
}

}  // namespace
}  // namespace weft::testing

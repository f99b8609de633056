#include <doctest/doctest.h>

#include <type_traits>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

/// Runs `check` on a (2, 3, 4) block of 0 to 23, as stored data and as an expression.
template <class Check>
void stored_and_lazy(Check check) {
  const Tensor block = counting({2, 3, 4});
  SUBCASE("stored") { check(block); }
  SUBCASE("lazy") { check(block + 0); }
}

TEST_CASE("reshape keeps row-major order") {
  stored_and_lazy([](const auto& x) {
    CHECK(holds(reshape(x, {4, -1}), counting({4, 6})));
    CHECK(holds(reshape(x, {3, 2, 2, 2}), counting({3, 2, 2, 2})));
    CHECK(holds(reshape(transpose(x[0]), {2, 6}), {{0, 4, 8, 1, 5, 9}, {2, 6, 10, 3, 7, 11}}));
    CHECK(item(reshape(x(1, 1, slice(1, 2)), {})) == 17);
    CHECK(eval(reshape(x(slice(0, 0)), {5, 0})).shape() == Shape{5, 0});
    CHECK_ERROR(ShapeError, reshape(x, {5, -1}), "reshape", "(5, -1)");
    CHECK_ERROR(ShapeError, reshape(x, {-1, -1}), "-1");
  });
}

TEST_CASE("the transposes and moveaxis") {
  stored_and_lazy([](const auto& x) {
    CHECK(transpose(x).shape() == Shape{4, 3, 2});
    CHECK(transpose(x)(3, 1, 0) == 7);
    CHECK(matrix_transpose(x)(1, 3, 2) == 23);
    CHECK(holds(permute_dims(x, {2, 0, 1})[1], {{1, 5, 9}, {13, 17, 21}}));
    CHECK(holds(moveaxis(x, -1, 0), permute_dims(x, {2, 0, 1})));
    CHECK(moveaxis(x, {0, 1}, {-1, 0}).shape() == Shape{3, 4, 2});
    CHECK_ERROR(ShapeError, permute_dims(x, {0, 1}), "permute_dims");
    CHECK_ERROR(ShapeError, permute_dims(x, {0, 1, 1}), "permute_dims");
    CHECK_ERROR(ShapeError, moveaxis(x, 3, 0), "moveaxis", "3");
    CHECK_ERROR(ShapeError, matrix_transpose(x[0][0]), "matrix_transpose", "(4,)");
  });
}

TEST_CASE("flip") {
  stored_and_lazy([](const auto& x) {
    CHECK(holds(flip(x), 23 - x));
    CHECK(holds(flip(x, -1)[0][0], {3, 2, 1, 0}));
    CHECK(flip(x, {0, 1})(0, 0, 0) == 20);
    CHECK(holds(flip(flip(x, 1), 1), x));
    CHECK_ERROR(ShapeError, flip(x, 3), "flip", "3");
  });
}

TEST_CASE("expand_dims and squeeze") {
  stored_and_lazy([](const auto& x) {
    CHECK(expand_dims(x).shape() == Shape{1, 2, 3, 4});
    CHECK(expand_dims(x, {1, -1}).shape() == Shape{2, 1, 3, 4, 1});
    CHECK(holds(squeeze(expand_dims(x, {1, -1})), x));
    CHECK(squeeze(expand_dims(x, {1, -1}), 1).shape() == Shape{2, 3, 4, 1});
    CHECK_ERROR(ShapeError, squeeze(x, 0), "squeeze", "(2, 3, 4)");
    CHECK_ERROR(ShapeError, expand_dims(x, 4), "expand_dims", "4");
  });
}

TEST_CASE("broadcast_to") {
  stored_and_lazy([](const auto& x) {
    CHECK(holds(broadcast_to(x(_, 0, slice(0, 1)), {2, 2, 2}), {{{0, 0}, {12, 12}}, {{0, 0}, {12, 12}}}));
    CHECK(item(sum(broadcast_to(x, {5, 2, 3, 4}))) == 5 * 276);
    CHECK_ERROR(ShapeError, broadcast_to(x, {3, 4}), "broadcast_to", "(2, 3, 4)", "(3, 4)");
  });
}

TEST_CASE("on stored data they give views, read-only where elements repeat") {
  Tensor t = zeros<int>({2, 3});
  static_assert(std::is_same_v<decltype(broadcast_to(t, {4, 2, 3})), View<const int>>);
  static_assert(std::is_same_v<decltype(transpose(t + 1)), Lazy<int>>);
  transpose(t)(2, 0) = 1;
  flip(t)(0, 0) = 2;
  reshape(t, {6})(slice(0, 2)) = 3;
  CHECK(holds(t, {{3, 3, 1}, {0, 0, 2}}));
  CHECK(broadcast_to(t, {4, 2, 3}).strides() == Strides{0, 3, 1});
}

TEST_CASE("operands broadcast against each other") {
  const Tensor<int> column = {{10}, {20}};
  const Tensor<int> row = {1, 2, 3};
  CHECK(holds(column + row, {{11, 12, 13}, {21, 22, 23}}));
  CHECK(holds(where(row > 1, column, row), {{1, 10, 10}, {1, 20, 20}}));
  CHECK(eval(column + zeros<int>({0})).shape() == Shape{2, 0});
}

TEST_CASE("require_shape") {
  const Tensor points = zeros({5, 3});
  CHECK_NOTHROW(require_shape(points + 1, {-1, 3}));
  CHECK_ERROR(ShapeError, require_shape(points, {-1, 2}), "(5, 3)", "(-1, 2)");
  CHECK_ERROR(ShapeError, require_shape(points, {-1}), "(5, 3)");
}

}  // namespace
}  // namespace weft::testing

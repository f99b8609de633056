#include <doctest/doctest.h>

#include <type_traits>
#include <utility>

#include <weft/eigen.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

TEST_CASE("Eigen's matrices, arrays, maps and blocks are views") {
  Eigen::MatrixXi matrix(2, 3);
  matrix << 0, 1, 2, 3, 4, 5;
  CHECK(holds(from_eigen(matrix), {{0, 1, 2}, {3, 4, 5}}));
  CHECK(holds(from_eigen(matrix.row(1)), {3, 4, 5}));
  CHECK(holds(from_eigen(matrix.transpose().block(1, 0, 2, 2)), {{1, 4}, {2, 5}}));
  from_eigen(matrix.col(2)).fill(9);
  CHECK(matrix(1, 2) == 9);
  static_assert(std::is_same_v<decltype(from_eigen(std::as_const(matrix))), View<const int>>);

  const int values[] = {0, 1, 2, 3, 4, 5};
  using Rows = Eigen::Array<int, 2, 2, Eigen::RowMajor>;
  CHECK(holds(from_eigen(Eigen::Map<const Rows, 0, Eigen::OuterStride<3>>(values)), {{0, 1}, {3, 4}}));
}

TEST_CASE("tensors and views are Eigen maps") {
  Tensor t = counting({2, 3});
  to_eigen(t)(1, 0) = 9;
  CHECK(t(1, 0) == 9);
  CHECK(to_eigen(flip(t))(0, 1) == 4);
  CHECK(to_eigen<Eigen::ArrayXXi>(transpose(t))(2, 1) == 5);
  CHECK(to_eigen<Eigen::VectorXi>(t(_, 1))(1) == 4);
  CHECK(to_eigen<Eigen::RowVector2i>(std::as_const(t)(_, 2))(1) == 5);
  CHECK(to_eigen(t(_, 1))(1, 0) == 4);
  CHECK_ERROR(ShapeError, to_eigen<Eigen::Matrix2i>(t), "(2, 3)", "(2, 2)");
  CHECK_ERROR(ShapeError, to_eigen(t(newaxis)), "(1, 2, 3)");
}

}  // namespace
}  // namespace weft::testing

#include <doctest/doctest.h>

#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

TEST_CASE("braces are values, never a shape") {
  const Tensor<int> vector = {2, 3};
  CHECK(vector.shape() == Shape{2});
  CHECK(vector(1) == 3);
  CHECK(Tensor<int>{5}.shape() == Shape{1});
  CHECK(Tensor<int>{{1}, {2}}.shape() == Shape{2, 1});
  CHECK(Tensor<int>{{1, 2}}.shape() == Shape{1, 2});
  CHECK(Tensor<int>{{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}}(1, 0, 1) == 6);
  CHECK(Tensor<float>{1, 2.5, true}(1) == 2.5F);
}

TEST_CASE("braces deduce the element type") {
  const Tensor doubles = {1.0, 2.0};
  const Tensor ints = {{1, 2}, {3, 4}};
  static_assert(std::is_same_v<decltype(doubles), const Tensor<double>>);
  static_assert(std::is_same_v<decltype(ints), const Tensor<int>>);
  CHECK(doubles.shape() == Shape{2});
  CHECK(ints.shape() == Shape{2, 2});
}

TEST_CASE("ragged braces and values that do not fit are refused") {
  CHECK_ERROR(ShapeError, (Tensor<int>{{1, 2}, {3}}));
  CHECK_ERROR(ShapeError, (Tensor<int>{{1, 2}, 3}));
  CHECK_ERROR(TypeError, (Tensor<std::uint8_t>{1, 300}), "300", "uint8");
}

TEST_CASE("a tensor describes itself") {
  const Tensor t = zeros<std::int16_t>({2, 3, 4});
  CHECK(t.shape() == Shape{2, 3, 4});
  CHECK(t.shape(1) == 3);
  CHECK(t.shape(-1) == 4);
  CHECK(t.strides() == Strides{12, 4, 1});
  CHECK(t.ndim() == 3);
  CHECK(t.size() == 24);
  CHECK(t.nbytes() == 48);
  CHECK(t.dtype() == DType::Int16);
  CHECK(t.is_contiguous());
  CHECK_ERROR(ShapeError, t.shape(3), "3");
  CHECK_ERROR(ShapeError, t.shape(-4), "-4");
}

TEST_CASE("a default tensor is an empty vector") {
  const Tensor<float> t;
  CHECK(t.shape() == Shape{0});
  CHECK(t.begin() == t.end());
  CHECK(item(sum(t)) == 0);
}

TEST_CASE("a tensor of rank 0 has one element") {
  Tensor t = full({}, 2.5);
  CHECK(t.ndim() == 0);
  CHECK(t.size() == 1);
  t() += 1;
  CHECK(item(t * 2) == 7);
}

TEST_CASE("copying copies the elements") {
  Tensor<int> a = {1, 2};
  Tensor constructed = a;
  Tensor<int> assigned;
  assigned = a;
  a(0) = 9;
  CHECK(holds(constructed, {1, 2}));
  CHECK(holds(assigned, {1, 2}));
  const Tensor<int>& same = a;
  a = same;
  CHECK(holds(a, {9, 2}));
}

TEST_CASE("moving hands over the elements and leaves a usable tensor") {
  static_assert(std::is_nothrow_move_constructible_v<Tensor<int>> && std::is_nothrow_move_assignable_v<Tensor<int>>);
  Tensor<int> a = {1, 2};
  const int* const elements = a.data();
  Tensor b = std::move(a);
  CHECK(b.data() == elements);
  CHECK(a.shape() == Shape{0});  // NOLINT(*-use-after-move,*cplusplus.Move)
  a = b + 1;
  std::swap(a, b);
  CHECK(a.data() == elements);
  CHECK(holds(b, {2, 3}));
}

TEST_CASE("tensors live in standard containers") {
  std::vector<Tensor<int>> list;
  for (int n = 1; n <= 9; ++n) list.push_back(full({n}, n));  // NOLINT(performance-inefficient-vector-operation)
  list.erase(list.begin());
  CHECK(holds(list.front(), {2, 2}));
  CHECK(list.back().size() == 9);
}

TEST_CASE("a tensor iterates in row-major order") {
  Tensor t = empty<int>({2, 2});
  std::iota(t.begin(), t.end(), 1);
  CHECK(holds(t, {{1, 2}, {3, 4}}));
}

TEST_CASE("fill and braces write in place") {
  Tensor t = zeros<float>({2, 2});
  const float* const elements = t.data();
  t.fill(3);
  CHECK(holds(t, {{3, 3}, {3, 3}}));
  t = {{1, 2}, {3, 4}};
  CHECK(holds(t, {{1, 2}, {3, 4}}));
  CHECK(t.data() == elements);
}

TEST_CASE("an AnyTensor shares elements and checks their dtype") {
  Tensor t = counting<float>({2, 3});
  const AnyTensor erased = t;
  CHECK(erased.dtype() == DType::Float32);
  CHECK(erased.shape() == Shape{2, 3});
  CHECK(erased.nbytes() == 24);
  erased.as<float>()(1, 2) = 9;
  CHECK(t(1, 2) == 9);
  CHECK_ERROR(TypeError, erased.as<double>(), "float32", "float64");
}

TEST_CASE("a shape's entries count from the end when negative, and are checked") {
  const Tensor a = zeros<float>({4, 5, 6});
  CHECK(a.shape()[-1] == 6);
  CHECK(a.shape()[-3] == 4);
  CHECK(a.strides()[-2] == 6);
  CHECK_THROWS_AS(a.shape()[3], IndexError);
  CHECK_THROWS_AS(a.shape()[-4], IndexError);
  CHECK_THROWS_AS(static_cast<void>(Shape().back()), IndexError);
}

TEST_CASE("a compound assignment to a Lazy rebinds it, and writes nothing") {
  const Tensor<float> a = {1, 2};
  Lazy<float> total = a;
  total += a;
  total *= 3;
  CHECK(array_equal(total, Tensor<float>{6, 12}));
  CHECK(array_equal(a, Tensor<float>{1, 2}));
}

}  // namespace
}  // namespace weft::testing

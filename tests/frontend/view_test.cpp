#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

static_assert(std::random_access_iterator<View<int>::iterator>);
static_assert(std::is_convertible_v<Tensor<int>&, View<int>> && std::is_convertible_v<View<int>, View<const int>>);
static_assert(!std::is_convertible_v<const Tensor<int>&, View<int>>);
static_assert(!std::is_convertible_v<View<const int>, View<int>>);

template <class T>
std::vector<int> walk(const View<T>& view) {
  return {view.begin(), view.end()};
}

TEST_CASE("copies of a view share its elements") {
  Tensor t = counting({4});
  const View<int> first = t;
  const View<int> second = first;  // NOLINT(performance-unnecessary-copy-initialization)
  second(2) = 9;
  CHECK(first(2) == 9);
  CHECK(t(2) == 9);
}

TEST_CASE("a view keeps its storage alive") {
  const View<int> row = counting({3, 2})[1];
  const Tensor other = full({3, 2}, -1);
  CHECK(holds(row, {2, 3}));
}

TEST_CASE("a view is contiguous only if it is row-major with no gaps") {
  const Tensor t = counting({4, 6});
  CHECK(t(slice(1, 3)).is_contiguous());
  CHECK(t(newaxis).is_contiguous());
  CHECK_FALSE(t(_, slice(1, 3)).is_contiguous());
  CHECK_FALSE(transpose(t).is_contiguous());
  CHECK_FALSE(flip(t).is_contiguous());
}

TEST_CASE("iterators walk in logical order") {
  const Tensor t = counting({2, 3});
  CHECK(walk(transpose(t)) == std::vector{0, 3, 1, 4, 2, 5});
  CHECK(walk(t(_, slice(_, _, -2))) == std::vector{2, 0, 5, 3});
  CHECK(walk(broadcast_to(t[0], {2, 3})) == std::vector{0, 1, 2, 0, 1, 2});
  CHECK(walk(t[1][1]) == std::vector{4});
  CHECK(walk(t(_, slice(0, 0))).empty());
}

TEST_CASE("iterators serve the standard algorithms") {
  Tensor<int> t = {{3, 0}, {1, 0}, {2, 0}};
  const View<int> column = t(_, 0);
  std::sort(column.begin(), column.end());
  CHECK(holds(t, {{1, 0}, {2, 0}, {3, 0}}));
  CHECK(column.end() - column.begin() == 3);
  CHECK(column.begin()[2] == 3);
  CHECK(*std::make_reverse_iterator(column.end()) == 3);
}

TEST_CASE("view(shape) reshapes without a copy, or throws") {
  Tensor t = counting({4, 6});
  CHECK(t.view({2, -1}).data() == t.data());
  CHECK(t(_, slice(_, _, 2)).view({12}).strides() == Strides{2});
  CHECK(t(_, slice(0, 4)).view({2, 2, 4})(1, 1, 3) == 21);
  CHECK_ERROR(ShapeError, transpose(t).view({24}), "(6, 4)", "(24,)");
  CHECK_ERROR(ShapeError, t.view({5, 5}), "(5, 5)");
}

TEST_CASE("shares_memory is about elements, not address ranges") {
  const Tensor t = counting({4, 6});
  CHECK(shares_memory(t, t[1]));
  CHECK(shares_memory(t[1], t(_, 2)));
  CHECK_FALSE(shares_memory(t[0], t[1]));
  CHECK_FALSE(shares_memory(t(_, 0), t(_, 1)));
  CHECK_FALSE(shares_memory(t, t(slice(0, 0))));
  CHECK_FALSE(shares_memory(t, counting({4, 6})));
}

TEST_CASE("wrap borrows a pointer, a vector, an array or a span") {
  std::vector<float> values = {1, 2, 3, 4, 5, 6};
  wrap(values.data(), {2, 3})(_, 0) = 0;
  wrap(values) *= 2;
  CHECK(values == std::vector<float>{0, 4, 6, 0, 10, 12});
  CHECK(holds(wrap(std::span(values).subspan(2), {-1, 2}), {{6, 0}, {10, 12}}));

  const std::array<int, 2> constants = {7, 8};
  static_assert(std::is_same_v<decltype(wrap(constants)), View<const int>>);
  CHECK(holds(wrap(constants) + 1, {8, 9}));
}

TEST_CASE("wrap takes strides in elements or in bytes") {
  std::array<std::int32_t, 6> values = {0, 1, 2, 3, 4, 5};
  CHECK(holds(wrap(values.data(), {3, 2}, {1, 3}), {{0, 3}, {1, 4}, {2, 5}}));
  CHECK(holds(wrap(&values[5], {3}, {-2}), {5, 3, 1}));
  CHECK(holds(wrap(values.data(), {2, 2}, {0, 1}), {{0, 1}, {0, 1}}));
  CHECK(holds(wrap(values.data(), {3}, ByteStrides{8}), {0, 2, 4}));
}

TEST_CASE("wrap refuses a layout that cannot be right") {
  std::vector<float> values(6);
  CHECK_ERROR(ShapeError, wrap(values, {4, 2}), "wrap", "(4, 2)");
  CHECK_ERROR(ShapeError, wrap(values.data(), {2, 3}, Strides{1}), "wrap");
  CHECK_ERROR(ShapeError, wrap(values.data(), {-2}), "-2");
  CHECK_ERROR(Error, wrap(values.data(), {2}, ByteStrides{6}), "wrap", "6");
}

TEST_CASE("two wraps of one buffer are seen to overlap") {
  std::vector<int> values = {1, 2, 3, 4};
  wrap(&values[1], {3}) = wrap(values.data(), {3}) * 10;
  CHECK(values == std::vector{1, 10, 20, 30});
}

}  // namespace
}  // namespace weft::testing

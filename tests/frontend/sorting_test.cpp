#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <vector>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using Indices = Tensor<std::int64_t>;

/// Random bits, or a few values with many ties, or a ramp in either direction, or clusters far apart.
template <class T>
Tensor<T> sample(std::int64_t length, int pattern) {
  using Limits = std::numeric_limits<T>;
  const T edges[] = {0, T(-T(0)), 1, Limits::lowest(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  return tabulate<T>(length, [&](std::int64_t position) -> T {
    std::uint64_t bits = static_cast<std::uint64_t>(position + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9;
    bits ^= bits >> 32;
    if (pattern == 1) return edges[bits % 7];
    if (pattern == 2) return static_cast<T>(position);
    if (pattern == 3) return static_cast<T>(length - position);
    if (pattern == 4) bits &= 0x80000000C00003FF;
    if constexpr (std::is_same_v<T, bool>) bits &= 1;
    T value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  });
}

template <class T>
bool goes_before(T a, T b, bool is_descending) {
  if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
  return is_descending ? b < a : a < b;
}

template <class T>
void check_against_stable_sort(const Tensor<T>& x, bool is_descending) {
  const T* const data = x.data();
  const auto before = [=](T a, T b) { return goes_before(a, b, is_descending); };
  Indices order = counting<std::int64_t>(x.size());
  std::stable_sort(order.begin(), order.end(), [=](auto a, auto b) { return before(data[a], data[b]); });
  const Tensor sorted = tabulate<T>(x.size(), [data, at = order.data()](std::int64_t i) { return data[at[i]]; });
  CHECK(holds(argsort(x, Descending(is_descending)), order));
  CHECK(std::memcmp(eval(sort(x, Descending(is_descending))).data(), sorted.data(), x.nbytes()) == 0);
  for (const std::int64_t k : {std::int64_t{1}, x.size() / 20, x.size() / 3}) {
    CHECK(holds(top_k(x, k, is_descending ? largest : smallest).indices, order(slice(0, k))));
  }
  if (is_descending) return;
  using Real = element_t<decltype(median(x))>;
  const auto lower = static_cast<Real>(sorted((x.size() - 1) / 2));
  const Real middle = x.size() % 2 == 1 ? lower : (lower + static_cast<Real>(sorted(x.size() / 2))) / 2;
  CHECK(holds(median(x), full<Real>({}, std::isnan(sorted(-1)) ? nan32 : middle)));
  const auto places = [&](std::int64_t i) { return std::equal_range(sorted.begin(), sorted.end(), data[i], before); };
  for (const std::int64_t count : {std::int64_t{1}, std::min<std::int64_t>(x.size(), 99)}) {
    CHECK(holds(searchsorted(sorted, x(slice(0, count))),
                tabulate<std::int64_t>(count, [&](std::int64_t i) { return places(i).first - sorted.begin(); })));
    CHECK(holds(searchsorted(sorted, x(slice(0, count)), Side::right),
                tabulate<std::int64_t>(count, [&](std::int64_t i) { return places(i).second - sorted.begin(); })));
  }
}

}  // namespace

TEST_CASE_TEMPLATE("the routines agree with std::stable_sort", T, bool, std::int8_t, std::uint16_t, int, std::uint64_t,
                   float, double) {
  const SavedSettings saved;
  set_backend(Backend::interpreter);  // It calls the same routines, and compiles nothing.
  for (const std::int64_t length : {1, 2, 24, 25, 301, 2500}) {
    for (int pattern = 0; pattern < 5; ++pattern) {
      CAPTURE(length);
      CAPTURE(pattern);
      for (const bool is_descending : {false, true})
        check_against_stable_sort(sample<T>(length, pattern), is_descending);
    }
  }
  if (sizeof(T) == 2) check_against_stable_sort(sample<T>(70'000, 0), false);
  if (sizeof(T) >= 4) check_against_stable_sort(sample<T>(140'000, 0), true);  // It is split into buckets first.
}

TEST_CASE("threads share out the needles of one search") {
  const Tensor needles = arange<int>(20'003);
  CHECK(holds(searchsorted(2 * arange<int>(20'000), needles), eval(floor_divide(arange(20'003) + 1, 2))));
}

TEST_CASE("selection is right for many rows, among which its sample misleads it for a few") {
  const SavedSettings saved;
  set_backend(Backend::interpreter);
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Tensor x = noise(129, seed);
    const Tensor sorted = sort(x);
    CHECK(item(median(x)) == sorted(64));
    CHECK(holds(top_k(x, 15, smallest).values, sorted(slice(0, 15))));
  }
}

TEST_CASE("sorting works along any axis, and is lazy") {
  Tensor<int> x = {{3, 1, 2}, {0, 5, 2}};
  const auto sorted = sort(x);
  CHECK(holds(sorted + 1, {{2, 3, 4}, {1, 3, 6}}));
  CHECK(holds(sort(-x, 0), {{-3, -5, -2}, {0, -1, -2}}));
  CHECK(holds(argsort(x, 0, descending), {{0, 1, 0}, {1, 0, 1}}));
  x = sort(x, descending) * 2;
  CHECK(holds(sorted, {{2, 4, 6}, {0, 4, 10}}));
  x = sort(x);
  CHECK(holds(x, {{2, 4, 6}, {0, 4, 10}}));
  CHECK(eval(sort(zeros({2, 0}))).shape() == Shape{2, 0});
  CHECK(eval(argsort(zeros({0, 2}))).shape() == Shape{0, 2});
  CHECK(holds(astype<float>(sort(Tensor<float16>{nan32, 2, -1})), {-1, 2, nan32}));
  CHECK(holds(eval(sort(AnyTensor(x), 0)).as<int>(), {{0, 4, 6}, {2, 4, 10}}));
}

TEST_CASE("many rows are sorted by several threads") {
  const Tensor x = noise({500, 200});
  Tensor expected = x;
  for (float* row = expected.begin(); row != expected.end(); row += 200) std::sort(row, row + 200);
  CHECK(holds(sort(x), expected));
}

TEST_CASE("top_k is the start of a sort") {
  const Tensor<float> x = {{1, nan32, 7, 7}, {4, 3, 9, 4}};
  const auto [values, indices] = top_k(x, 2);
  CHECK(holds(values, {{7, 7}, {9, 4}}));
  CHECK(holds(indices, {{2, 3}, {2, 0}}));
  CHECK(holds(top_k(x, 1, 0, smallest).values, {{1, 3, 7, 4}}));
  CHECK(eval(top_k(x, 0).values).shape() == Shape{2, 0});
}

TEST_CASE("median takes axes as a reduction does") {
  const Tensor x = counting({2, 3, 2});
  CHECK(item(median(x)) == 5.5);
  CHECK(holds(median(x, 1), {{2, 3}, {8, 9}}));
  CHECK(holds(median(x, {0, -1}), {3.5, 5.5, 7.5}));
  CHECK(holds(median(x, Axes{}), x));
  CHECK(median(x, {0, 2}, keepdims).shape() == Shape{1, 3, 1});
  CHECK(median(x, keepdims).shape() == Shape{1, 1, 1});
  CHECK(holds(median(Tensor<float>{{1, nan32, 3}, {3e38F, 3e38F, 0}}, 1), {nan32, 3e38F}));
  CHECK(holds(median(zeros<float>({2, 0}), 1), {nan32, nan32}));
  CHECK(item(median(Tensor<float>{3e38F, 3e38F})) == 3e38F);
  CHECK(item(median(Tensor<double>{0x1p-1074, 0x1p-1074})) == 0x1p-1074);
  CHECK(item(median(Tensor<float16>{60000, 60000})) == 60000);
}

TEST_CASE("searchsorted takes needles of any shape and dtype, and a sorter") {
  const Tensor<std::uint8_t> sorted = {0, 2, 2, 255};
  CHECK(holds(searchsorted(sorted, Tensor<float>{{2, 2.5}, {-1, nan32}}), {{1, 3}, {0, 4}}));
  CHECK(item(searchsorted(sorted, 2, Side::right)) == 3);
  CHECK(item(searchsorted(sorted, 300)) == 4);
  CHECK(item(searchsorted(sorted, -1, Side::right)) == 0);
  CHECK(item(searchsorted(sorted, 0.5)) == 1);
  CHECK(holds(searchsorted(zeros(0), sorted), {0, 0, 0, 0}));
  CHECK(eval(searchsorted(sorted, zeros({0, 2}))).shape() == Shape{0, 2});
  const Tensor<int> shuffled = {30, 10, 20};
  CHECK(holds(searchsorted(shuffled, shuffled, argsort(shuffled)), {2, 0, 1}));
  CHECK_ERROR(IndexError, eval(searchsorted(shuffled, 5, Side::left, Tensor<int>{0, 1, 3})), "3");
}

TEST_CASE("the unique functions") {
  const Tensor<float> x = {{2, nan32, -0.0F}, {2, 0, nan32}};
  const auto [values, indices, inverse, counts] = unique_all(x);
  CHECK(holds(values, {0, 2, nan32, nan32}));
  CHECK(std::signbit(values(0)));
  CHECK(holds(indices, {2, 0, 1, 5}));
  CHECK(holds(inverse, {{1, 2, 0}, {1, 0, 3}}));
  CHECK(holds(counts, {2, 2, 1, 1}));
  CHECK(holds(unique_values(transpose(x)), values));
  CHECK(holds(unique_counts(x > 1).counts, {4, 2}));
  CHECK(holds(unique_inverse(Tensor<int>{5, -5, 5}).inverse_indices, {1, 0, 1}));
  CHECK(holds(unique_values(AnyTensor(x)).as<float>(), values));
  CHECK(holds(unique_values(full({}, 3)), {3}));
  CHECK(unique_all(zeros({0, 2})).inverse_indices.shape() == Shape{0, 2});
  CHECK(unique_values(Tensor<bfloat16>{2, -1, 2})(0) == -1);
  using Z = std::complex<float>;
  const auto complex = unique_all(Tensor<Z>{Z(0, nan32), Z(1, 2), Z(1, -1), Z(1, 2), Z(-3, 9)});
  CHECK(holds(complex.indices, {4, 2, 1, 0}));
  CHECK(complex.values(1) == Z(1, -1));
}

TEST_CASE("bincount") {
  const Tensor<std::uint8_t> x = {1, 3, 1};
  CHECK(holds(bincount(x), {0, 2, 0, 1}));
  CHECK(holds(bincount(x, MinLength{5}), {0, 2, 0, 1, 0}));
  CHECK(holds(bincount(x, Tensor<float>{0.5, 2, 1}, 2), {0, 1.5, 0, 2}));
  CHECK(bincount(zeros<int>(0)).shape() == Shape{0});
}

TEST_CASE("a histogram's bins hold their left edges, and the last holds both") {
  Tensor<double> x = {{-1, 0, 1}, {2, 4, NAN}};
  const auto [counts, edges] = histogram(x, 4, {0, 4});
  CHECK(holds(counts, {1, 1, 1, 1}));
  CHECK(holds(edges, {0, 1, 2, 3, 4}));
  CHECK(holds(histogram(x, Tensor<int>{-1, 1, 1, 4}).counts, {2, 0, 3}));
  CHECK(holds(histogram(x, 2, {0, 4}, x).counts, {1, 6}));
  CHECK(holds(histogram(x, Tensor<double>{-HUGE_VAL, 0, HUGE_VAL}, x).counts, {-1, 7}));
  x.fill(3);
  CHECK(holds(counts, {0, 0, 0, 6}));
  CHECK(holds(histogram(x, 2).edges, {2.5, 3, 3.5}));
  CHECK(holds(histogram(zeros(0), 2).edges, {0, 0.5, 1}));
  CHECK(holds(histogram(zeros(0), 2).counts, {0, 0}));
  CHECK(holds(histogram(arange(21)).counts, {2, 2, 2, 2, 2, 2, 2, 2, 2, 3}));
}

TEST_CASE("the edges decide the bin, however they were rounded") {
  const Tensor edges = histogram(zeros<float>(1), 1000, {0.1, 0.7}).edges;
  const Tensor below = tabulate<float>(1001, [&](std::int64_t i) { return std::nextafter(edges(i), 0.0F); });
  CHECK(holds(histogram(edges(slice(_, -1)), 1000, {0.1, 0.7}).counts, ones<std::int64_t>(1000)));
  CHECK(holds(histogram(below, 1000, {0.1, 0.7}).counts, ones<std::int64_t>(1000)));
}

TEST_CASE("bad operands are refused by name") {
  const Tensor<int> x = {1, -2, 3};
  const Tensor z = zeros<std::complex<float>>(3);
  CHECK_ERROR(ShapeError, sort(x, 1), "sort", "(3,)");
  CHECK_ERROR(TypeError, argsort(z), "argsort", "complex64");
  CHECK_ERROR(TypeError, median(z), "median", "complex64");
  CHECK_ERROR(ShapeError, top_k(x, 4), "top_k", "4", "(3,)");
  CHECK_ERROR(ShapeError, searchsorted(zeros({2, 2}), 1), "searchsorted", "(2, 2)");
  CHECK_ERROR(ShapeError, searchsorted(x, 1, arange(2)), "sorter", "(2,)");
  CHECK_ERROR(IndexError, bincount(x), "bincount", "-2");
  CHECK_ERROR(TypeError, bincount(zeros(3)), "bincount", "float");
  CHECK_ERROR(ShapeError, bincount(x, zeros(2)), "weights", "(2,)");
  CHECK_ERROR(ShapeError, bincount(Tensor<std::uint64_t>{UINT64_MAX}), "63 bits");
  CHECK_ERROR(ShapeError, histogram(x, 0), "0 bins");
  CHECK_ERROR(Error, histogram(x, 3, {2, 1}), "[2, 1]");
  CHECK_ERROR(Error, histogram(Tensor<float>{1, nan32}), "not finite");
  CHECK_ERROR(Error, histogram(zeros<float>(1), 100, {1, 1.000001}), "100 bins");
  CHECK_ERROR(Error, histogram(x, x), "1 is followed by -2");
}

}  // namespace weft::testing

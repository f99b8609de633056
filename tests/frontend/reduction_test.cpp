#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

TEST_CASE("the ways to name axes") {
  const Tensor x = counting({2, 3, 2});
  CHECK(sum(x).ndim() == 0);
  CHECK(item(sum(x)) == 66);
  CHECK(holds(sum(x, 1), {{6, 9}, {24, 27}}));
  CHECK(holds(sum(x, {0, 2}), {14, 22, 30}));
  CHECK(holds(sum(x, {-1, 0}), {14, 22, 30}));
  CHECK(holds(sum(x, Axes{}), x));
  CHECK(holds(sum(x, keepdims), {{{66}}}));
  CHECK(holds(sum(x, -1, keepdims), {{{1}, {5}, {9}}, {{13}, {17}, {21}}}));
  CHECK_ERROR(ShapeError, sum(x, 3), "sum", "3");
  CHECK_ERROR(ShapeError, mean(x, -4), "mean", "-4");
  CHECK_ERROR(ShapeError, prod(x, {1, -2}), "prod");
}

template <class X>
concept TakesAxesInBraces = requires(const X& x) {
  max(x, {0, 1});
  min(x, {0});
};

TEST_CASE("braces after min and max are axes, though they could make a tensor") {
  CHECK(TakesAxesInBraces<Tensor<float>>);
  CHECK(TakesAxesInBraces<View<float>>);
  CHECK(TakesAxesInBraces<Lazy<float>>);
}

TEST_CASE("each reduction, on known values") {
  const Tensor<double> x = {{3, 0, -4}, {1, 2, 6}};
  CHECK(holds(prod(x, 0), {3, 0, -24}));
  CHECK(holds(mean(x, 0), {2, 1, 1}));
  CHECK(holds(var(x, 0), {1, 1, 25}));
  CHECK(holds(var(x, 0, Correction{1}), {2, 2, 50}));
  CHECK(holds(stddev(x, 0, keepdims), {{1, 1, 5}}));
  CHECK(holds(min(x, 1), {-4, 1}));
  CHECK(holds(max(x, 0), {3, 2, 6}));
  CHECK(holds(argmin(x, 1), {2, 0}));
  CHECK(holds(argmax(x, 0), {0, 1, 1}));
  CHECK(holds(all(x, 1), {false, true}));
  CHECK(holds(any(x < 0, 0), {false, false, true}));
  CHECK(holds(count_nonzero(x, 1), {2, 3}));
  CHECK(item(norm(x[0])) == 5);
}

TEST_CASE("softmax and logsumexp do not overflow") {
  const Tensor<double> x = {{1000, 1000}, {-1000, -1000 + std::log(3.0)}};
  CHECK(is_near(softmax(x), {{0.5, 0.5}, {0.25, 0.75}}));
  CHECK(is_near(logsumexp(x, 1), {1000 + std::log(2.0), -1000 + std::log(4.0)}, 1e-12));
}

TEST_CASE("small integers add up in 64 bits") {
  CHECK(item(sum(full<std::uint8_t>({100'000}, 255))) == 25'500'000);
  CHECK(item(sum(full<std::int32_t>({3}, INT32_MIN))) == std::int64_t{3} * INT32_MIN);
  CHECK(item(sum(ones<bool>({1000}))) == 1000);
  CHECK(item(mean(Tensor<std::int8_t>{127, 126})) == 126.5);
}

TEST_CASE_TEMPLATE("16-bit floats that are cast to integers add up as those", T, float16, bfloat16) {
  for (const T value : {std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest(), T(-1.5), T(0x1p15)}) {
    const Tensor x = full({64}, value);
    CHECK(item(sum(astype<std::int64_t>(x))) == item(sum(eval(astype<std::int64_t>(x)))));
    CHECK(item(sum(astype<std::uint64_t>(x))) == item(sum(eval(astype<std::uint64_t>(x)))));
  }
}

TEST_CASE("the extremes take the first of equals") {
  for (const int size : {5, 100, 5000, 300'000}) {
    CAPTURE(size);
    Tensor x = zeros<float>({size});
    CHECK(item(argmax(x)) == 0);
    x(slice(size / 2, _)) = 1;
    CHECK(item(argmax(x)) == size / 2);
    CHECK(item(argmin(flip(x))) == size - size / 2);
    x(ellipsis) = 0.0F;
    x(0) = -0.0F;
    CHECK(std::signbit(item(max(x))));
    CHECK_FALSE(std::signbit(item(min(-x))));
  }
}

TEST_CASE("over several axes, a position counts in logical row-major order") {
  const Tensor<int> x = {{1, 2, 9}, {4, 5, 6}};
  CHECK(item(argmax(x)) == 2);
  CHECK(item(argmax(transpose(x))) == 4);
}

TEST_CASE("an empty axis gives the identity, or throws where there is none") {
  const Tensor z = zeros<float>({0, 2});
  CHECK(holds(prod(z, 0), {1, 1}));
  CHECK(holds(all(z, 0), {true, true}));
  CHECK(holds(any(z, 0), {false, false}));
  CHECK(holds(count_nonzero(z, 0), {0, 0}));
  CHECK(holds(var(z, 0), {nan32, nan32}));
  CHECK(eval(max(z, 1)).shape() == Shape{0});
  CHECK_ERROR(ShapeError, min(z, 0), "min", "(0, 2)");
  CHECK_ERROR(ShapeError, max(z), "max", "(0, 2)");
  CHECK_ERROR(ShapeError, argmin(z, 0), "argmin");
  CHECK_ERROR(ShapeError, argmax(z), "argmax");
}

TEST_CASE("reductions nest, and broadcast back") {
  const Tensor<double> x = {{1, 3}, {2, 6}};
  CHECK(item(max(sum(x, 1))) == 8);
  CHECK(holds(x / sum(x, 1, keepdims), {{0.25, 0.75}, {0.25, 0.75}}));
  CHECK(holds(x - mean(x, 0) - mean(x, 1, keepdims) + mean(x), {{0.5, -0.5}, {-0.5, 0.5}}));
}

TEST_CASE("long sums stay accurate along every axis") {
  const Tensor x = full<float>({3, 1'000'000}, 0.1F);
  const Tensor columns = transpose(x);
  CHECK(is_near(sum(x, 1), {1e5, 1e5, 1e5}, 1e-5));
  CHECK(is_near(sum(columns, 0), {1e5, 1e5, 1e5}, 1e-5));
  CHECK(is_near(sum(x), full<float>({}, 3e5), 1e-5));
}

}  // namespace
}  // namespace weft::testing

// float16 and bfloat16: every value, and every tie between two values.

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/graph/math/support.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/tiling.hpp"

namespace weft::math::test {
namespace {

using testing::tabulate;

template <class H>
Tensor<H> every_value() {
  return tabulate<H>({1 << 16}, [](std::int64_t bits) { return H::from_bits(static_cast<unsigned>(bits)); });
}

/// Every value again, in an order that pairs each with an unrelated one.
template <class H>
Tensor<H> scrambled_values() {
  return tabulate<H>({1 << 16}, [](std::int64_t i) { return H::from_bits(static_cast<unsigned>(i * 40503 + 77)); });
}

/// From the definition of the format. The pattern of infinity counts as the next power of two.
template <class H>
double magnitude_of(unsigned bits) {
  const int exponent = static_cast<int>(bits >> H::fraction_bits);
  const unsigned fraction = bits & ((1U << H::fraction_bits) - 1);
  const unsigned significand = exponent == 0 ? fraction : fraction + (1U << H::fraction_bits);
  return std::ldexp(significand, std::max(exponent, 1) - H::bias - H::fraction_bits);
}

/// The first position at which `x` is not `expected(position)`, or -1.
template <class X, class Function>
std::int64_t first_difference(const X& x, Function expected) {
  using T = element_t<X>;
  using Compared = std::conditional_t<std::is_integral_v<T>, T, double>;
  const Tensor<T> actual = x;
  for (std::int64_t i = 0; const T element : actual) {
    if (!is_same_value<Compared>(element, static_cast<T>(expected(i)))) return i;
    ++i;
  }
  return -1;
}

/// With and without the instructions that convert float16, both compiled and interpreted.
template <class Check>
void on_every_path(Check check) {
  const testing::SavedSettings saved;
  const std::vector<std::string> targets = testing::available_targets();
  for (const std::string& name : {targets.front(), targets.back()}) {
    set_target(name);
    for (const bool is_interpreted : {false, true}) {
      CAPTURE(name);
      CAPTURE(is_interpreted);
      set_backend(is_interpreted ? Backend::interpreter : Backend::jit);
      check();
    }
  }
}

/// Each tie between neighbours that `T` can hold, and the values of `T` on either side of it.
template <class H, class T>
void check_ties() {
  std::vector<T> inputs;
  std::vector<H> expected;
  const auto add = [&](T input, unsigned bits) {
    inputs.push_back(input);
    expected.push_back(H::from_bits(bits));
    if constexpr (std::is_signed_v<T>) {
      inputs.push_back(-input);
      expected.push_back(-H::from_bits(bits));
    }
  };
  for (unsigned below = 0; below < H::infinity_bits; ++below) {
    const double tie = (magnitude_of<H>(below) + magnitude_of<H>(below + 1)) / 2;
    if constexpr (std::is_integral_v<T>) {
      if (tie != std::floor(tie) || tie >= static_cast<double>(std::numeric_limits<T>::max())) continue;
      add(static_cast<T>(tie) - 1, below);
      add(static_cast<T>(tie) + 1, below + 1);
    } else {
      add(std::nextafter(static_cast<T>(tie), T{0}), below);
      add(std::nextafter(static_cast<T>(tie), std::numeric_limits<T>::infinity()), below + 1);
    }
    add(static_cast<T>(tie), below + below % 2);
  }
  for (const T edge : edge_values<T>()) {
    inputs.push_back(edge);
    expected.push_back(H(edge));
  }
  CAPTURE(dtype_of<T>);
  on_every_path([&] { CHECK(first_difference(astype<H>(wrap(inputs)), [&](auto i) { return expected[i]; }) == -1); });
}

TEST_CASE_TEMPLATE("every 16-bit float widens exactly", H, float16, bfloat16) {
  using Other = std::conditional_t<std::is_same_v<H, float16>, bfloat16, float16>;
  const Tensor<H> x = every_value<H>();
  const Tensor<double> exact = tabulate<double>(x.shape(), [](std::int64_t bits) {
    const auto magnitude = static_cast<unsigned>(bits) & ~H::sign_bit;
    const double unbounded = magnitude == H::infinity_bits ? INFINITY : NAN;
    return std::copysign(magnitude < H::infinity_bits ? magnitude_of<H>(magnitude) : unbounded, 32767.5 - bits);
  });
  const double* const values = exact.data();
  const Tensor<std::int16_t> truncated = astype<std::int16_t>(exact);
  on_every_path([&] {
    CHECK(first_difference(astype<double>(x), [&](auto i) { return values[i]; }) == -1);
    CHECK(first_difference(astype<Other>(x), [&](auto i) { return values[i]; }) == -1);
    CHECK(first_difference(astype<bool>(x), [&](auto i) { return values[i] != 0; }) == -1);
    CHECK(testing::holds(astype<std::int16_t>(x), truncated));
  });
}

TEST_CASE_TEMPLATE("a cast to 16 bits rounds once, and ties to even", H, float16, bfloat16) {
  check_ties<H, float>();
  check_ties<H, double>();
  check_ties<H, std::int16_t>();
  check_ties<H, std::uint32_t>();
  check_ties<H, std::int64_t>();
  check_ties<H, std::uint64_t>();
}

TEST_CASE_TEMPLATE("arithmetic on 16-bit floats rounds after each op", H, float16, bfloat16) {
  const Tensor<H> x = every_value<H>();
  const Tensor<H> y = scrambled_values<H>();
  const H* const a = x.data();
  const H* const b = y.data();
  const Tensor<H> formula = tabulate<H>(x.shape(), [&](auto i) { return H(H(a[i] * b[i]) + a[i]) / b[i]; });
  const Tensor<H> moved = tabulate<H>(
      x.shape(), [&](auto i) { return a[i] < b[i] ? -std::fabs(a[i]) : std::copysign(float{a[i]}, float{b[i]}); });
  on_every_path([&] {
    CHECK(first_difference((x * y + x) / y, [&](auto i) { return formula.data()[i]; }) == -1);
    CHECK(first_difference(where(x < y, -abs(x), copysign(x, y)), [&](auto i) { return moved.data()[i]; }) == -1);
    CHECK(first_difference(tanh(x) == astype<H>(tanh(astype<float>(x))), [&](auto i) { return a[i] == a[i]; }) == -1);
  });
}

TEST_CASE_TEMPLATE("nextafter steps through the 16-bit format", H, float16, bfloat16) {
  const Tensor<H> x = every_value<H>();
  CHECK(first_difference(nextafter(x, INFINITY), [&](std::int64_t i) {
          const auto bits = static_cast<unsigned>(i);
          if (std::isnan(H::from_bits(bits)) || bits == H::infinity_bits) return H::from_bits(bits);
          return H::from_bits(bits == H::sign_bit ? 1 : bits < H::sign_bit ? bits + 1 : bits - 1);
        }) == -1);
  CHECK(first_difference(nextafter(x, x), [&](auto i) { return x.data()[i]; }) == -1);
  CHECK(first_difference(nextafter(-x, -INFINITY) == -nextafter(x, INFINITY),
                         [&](auto i) { return !std::isnan(x.data()[i]); }) == -1);
}

TEST_CASE("a tiny addend breaks the tie in a 16-bit fma") {
  // 7 * 37 = 259 lies midway between 258 and 260.
  const Tensor<bfloat16> addend = {-1e-30, 0, 1e-30, INFINITY};
  const Tensor<bfloat16> seven = {7};
  CHECK(testing::holds(astype<float>(fma(seven, 37, addend)), {258, 260, 260, testing::inf32}));
  CHECK(testing::holds(astype<float>(fma(-seven, 37, addend)), {-260, -260, -258, testing::inf32}));
}

TEST_CASE("fusion keeps a cast to 16 bits") {
  testing::at_every_scale([](testing::Tiling tiling) {
    CHECK(testing::holds(astype<float>(astype<bfloat16>(tiling.f32({257, 1.003F}))), tiling.f32({256, 1})));
    CHECK(testing::holds(astype<float>(astype<float16>(tiling.f32({2049, 1e5F}))), tiling.f32({2048, testing::inf32})));
  });
}

TEST_CASE_TEMPLATE("reductions of 16-bit floats work in float32", H, float16, bfloat16) {
  const Tensor<H> x = tabulate<H>({2, 4096}, [](std::int64_t i) { return i % 2 == 0 ? 1 : 3; });
  static_assert(std::is_same_v<element_t<decltype(sum(x))>, H>);
  CHECK(item(sum(x)) == 16384);
  CHECK(item(mean(x * 64)) == 128);  // The sum overflows float16.
  CHECK(item(var(x * 128)) == 16384);
  CHECK(item(max(x)) == 3);
  CHECK(item(argmax(x)) == 1);
  CHECK(testing::holds(astype<float>(softmax(x)), astype<float>(astype<H>(softmax(astype<float>(x))))));
  CHECK(item(prod(empty<H>({0}))) == 1);
  CHECK(explain(sum(x * x, 1)).kernels == 1);
}

}  // namespace
}  // namespace weft::math::test

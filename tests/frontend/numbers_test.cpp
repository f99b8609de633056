#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/skip.hpp"

namespace weft::testing {
namespace {

TEST_CASE("clip may leave out its upper bound") { CHECK(holds(clip(Tensor<int>{1, 5}, 2), {2, 5})); }

TEST_CASE("every operator takes a scalar on either side") {
  const Tensor<int> x = {6, -7};
  CHECK(holds(1 + x - 2, {5, -8}));
  CHECK(holds(10 - x * 2, {-2, 24}));
  CHECK(holds(x / 4, {1.5, -1.75}));
  CHECK(holds(20 % x, {2, -1}));
  CHECK(holds((x << 1) | 1, {13, -13}));
  CHECK(holds((64 >> abs(x)) ^ 2, {3, 2}));
  CHECK(holds(~x & 15, {9, 6}));
  CHECK(holds(-x + +x, {0, 0}));
  CHECK(holds((0 < x && x <= 6) || x != x, {true, false}));
  CHECK(holds(!(x >= 6), {false, true}));
}

TEST_CASE("the compound operators write in place") {
  Tensor<int> x = {6, 7};
  ((((x += 4) -= 1) *= 3) %= 16) <<= 2;
  CHECK(holds(x, {44, 56}));
  (((x >>= 1) &= 30) |= 1) ^= x - 1;
  CHECK(holds(x, {1, 1}));
  Tensor<float> y = {1, 3};
  y /= 2;
  CHECK(holds(y, {0.5, 1.5}));
}

TEST_CASE("floor_divide and % follow the sign of the divisor") {
  const Tensor<int> a = {7, -7, 7, -7};
  const Tensor<int> b = {2, 2, -2, -2};
  CHECK(holds(floor_divide(a, b), {3, -4, -4, 3}));
  CHECK(holds(a % b, {1, 1, -1, -1}));
  CHECK(holds(floor_divide(a + 0.5, b), {3, -4, -4, 3}));
  CHECK(holds((a + 0.5) % b, {1.5, 1.5, -0.5, -0.5}));
}

TEST_CASE("integers wrap") {
  const Tensor<int> x = {INT32_MAX, INT32_MIN};
  CHECK(holds(x + 1, {INT32_MIN, INT32_MIN + 1}));
  CHECK(holds(x + 1 > x, {false, true}));
  CHECK(holds(abs(x), x));
  CHECK(holds(floor_divide(x * 2, 2), {-1, 0}));
}

TEST_CASE("arithmetic rounds once for each operation") {
  const Tensor a = noise({1001}, 1);
  const Tensor b = noise({1001}, 2);
  const Tensor c = noise({1001}, 3);
  const auto on_host = [&](auto formula) {
    return tabulate<float>(a.shape(), [&](std::int64_t i) { return formula(a(i), b(i), c(i)); });
  };
  CHECK(holds(a * b + c, on_host([](float x, float y, float z) { return x * y + z; })));
  CHECK(holds(fma(a, b, c), on_host([](float x, float y, float z) { return std::fma(x, y, z); })));
  CHECK(holds((a + b) - b + c / 3, on_host([](float x, float y, float z) { return (x + y) - y + z / 3; })));
  CHECK(holds(a / sqrt(abs(b)) * c, on_host([](float x, float y, float z) { return x / std::sqrt(std::abs(y)) * z; })));
}

TEST_CASE("no identity of the real numbers is assumed") {
  const Tensor<float> x = {nan32, inf32, -0.0F};
  CHECK(holds(x - x, {nan32, nan32, 0}));
  CHECK(holds(x * 0, {nan32, nan32, 0}));
  CHECK(holds(x == x, {false, true, true}));
  CHECK(holds(x >= 0, {false, true, true}));
  CHECK_FALSE(std::signbit(eval(x + 0)(2)));
  CHECK(item(Tensor<float>{std::numeric_limits<float>::min()} / 4) > 0);
}

TEST_CASE("saturate rounds half to even, and clamps") {
  CHECK(holds(saturate<std::uint8_t>(Tensor<float>{-3, 0.5, 1.5, 2.5, 254.6, 300, nan32}), {0, 0, 2, 2, 255, 255, 0}));
  CHECK(holds(saturate<std::int8_t>(Tensor<int>{-200, 5, 200}), {-128, 5, 127}));
}

TEST_CASE("clip") {
  const Tensor<float> x = {-2, 0.5, 2, nan32};
  CHECK(holds(clip(x, 0, 1), {0, 0.5, 1, nan32}));
  CHECK(holds(clip(x, _, 1), {-2, 0.5, 1, nan32}));
  CHECK(holds(clip(Tensor<std::uint8_t>{0, 255}, -5, 300), {0, 255}));
}

TEST_CASE_TEMPLATE("small whole powers are products, within the bound of pow", T, float, double) {
  using Limits = std::numeric_limits<T>;
  const Tensor<T> edges = {0,
                           -T{0},
                           1,
                           -1,
                           Limits::infinity(),
                           -Limits::infinity(),
                           Limits::quiet_NaN(),
                           Limits::max(),
                           Limits::denorm_min()};
  for (int power = -16; power <= 16; ++power) {
    CAPTURE(power);
    // The results cover the whole range, subnormals and overflow included.
    Dice dice(1);
    const double reach = (Limits::max_exponent + Limits::digits + 2.0) / std::max(std::abs(power), 1);
    const Tensor<T> x = concat({edges, tabulate<T>({4000}, [&](std::int64_t i) {
                                  return (i % 2 == 0 ? 1 : -1) * std::exp2(dice.real(-reach, reach));
                                })});
    CHECK(explain(pow(x, power)).loops().find("pow") == std::string::npos);
    const Tensor<T> got = pow(x, power);
    double worst = 0;
    for (std::int64_t i = 0; i < x.size(); ++i) {
      const long double exact = std::pow(static_cast<long double>(x(i)), power);
      const auto rounded = static_cast<T>(exact);
      if (std::isnan(exact) || std::isinf(rounded) || exact == 0) {
        REQUIRE((std::isnan(exact) ? std::isnan(got(i))
                                   : got(i) == rounded && std::signbit(got(i)) == std::signbit(rounded)));
      } else {
        const long double ulp = std::nextafter(std::abs(rounded), Limits::infinity()) - std::abs(rounded);
        worst = std::max(worst, static_cast<double>(std::abs(got(i) - exact) / ulp));
      }
    }
    CHECK(worst <= 3.5);
    const Tensor<T> near_one = {0.75, -1.5};
    CHECK(is_near(grad(sum(pow(near_one, power)), near_one), power * pow(near_one, power) / near_one, 1e-5));
  }
  CHECK(holds(pow(Tensor<std::int8_t>{3, -2}, 7), {-117, -128}));
}

TEST_CASE("four exponents of pow are products, a root and a quotient") {
  const Tensor x = abs(noise({100}));
  CHECK(holds(pow(x, 2), x * x));
  CHECK(holds(pow(x, 3), x * x * x));
  CHECK(holds(pow(x, 0.5), sqrt(x)));
  CHECK(holds(pow(x, -1), 1 / x));
  CHECK(holds(pow(Tensor<int>{2, -3}, 5), {32, -243}));
  CHECK_ERROR(TypeError, pow(Tensor<int>{2}, -1), "pow");
}

TEST_CASE("array_equal and allclose") {
  const Tensor<float> x = {1, 2, inf32};
  CHECK(array_equal(x, x + 0));
  CHECK_FALSE(array_equal(x, x(newaxis)));
  CHECK_FALSE(array_equal(x - x, x - x));
  CHECK(allclose(x, x * 1.000001));
  CHECK_FALSE(allclose(x, x * 1.001));
  CHECK(allclose(x, x * 1.001, 1e-2));
}

TEST_CASE("the bits do not depend on threads, strides, target, specialisation or backend") {
  const Tensor x = noise({70, 2500});
  const auto program = [](const View<const float>& v) {
    return eval(sum(exp(v), 1)(newaxis, slice(0, 1)) + sum(softmax(v, 0) * v, 1, keepdims) + var(v, 0) + sum(v));
  };
  const SavedSettings saved;
  set_num_threads(1);
  const Tensor expected = program(x);

  SUBCASE("threads") {
    for (const int threads : {2, 3, 7}) {
      set_num_threads(threads);
      CHECK(holds(program(x), expected));
    }
  }
  SUBCASE("strides") {
    const Tensor column_major = transpose(x);
    const Tensor reversed = flip(x);
    CHECK(holds(program(transpose(column_major)), expected));
    CHECK(holds(program(flip(reversed)), expected));
  }
  SUBCASE("targets with FMA") {
    if (target() == "x86-64-v2") return skip_because("this target has no FMA");
    for (const std::string& name : available_targets()) {
      set_target(name);
      if (name != "x86-64-v2") CHECK_MESSAGE(holds(program(x), expected), name);
    }
  }
  SUBCASE("generic") {
    set_specialization(Specialization::never);
    CHECK(holds(program(x), expected));
  }
  SUBCASE("interpreted") {
    set_backend(Backend::interpreter);
    CHECK(holds(program(x), expected));
  }
}

TEST_CASE("arange takes a float for the number that was written, and does not drift") {
  CHECK(arange<float>(0, 1, 0.01f).size() == 100);
  for (int steps = 1; steps < 300; ++steps) {
    CHECK(arange(0.f, 1.f, 1.f / static_cast<float>(steps)).size() == steps);
    CHECK(arange(2.f, 2 - 0.1f * static_cast<float>(steps), -0.1f, DType::Float32).size() == steps);
  }
  CHECK(arange(0.f, 1.001f, 0.01f).size() == 101);
  CHECK(arange<float>(1000, 1001, 0.0001)(-1) == 1000.9999f);
  CHECK(arange(1e9, 1e9 + 1, 0.0001)(-1) == 1e9 + 0.9999);
  CHECK(arange<float16>(100, 101, 0.1)(-1) == float16(100.9));
}

TEST_CASE("a negated unsigned number is refused wherever a negative one has a meaning") {
  const std::vector<int> v(2);
  const Tensor x = reshape(arange(9), {3, 3});
  const auto is_refused = [](auto work) { return fails_with<IndexError>(work, {"-std::ssize(v)"}); };
  CHECK(is_refused([&] { return roll(x, -v.size()); }));
  CHECK(is_refused([&] { return roll(x, {-2U}, 0); }));
  CHECK(is_refused([&] { return roll(x, std::vector{-v.size()}, 0); }));
  CHECK(is_refused([&] { return x(slice(-v.size(), _)); }));
  CHECK(is_refused([&] { return tril(x, -v.size()); }));
  CHECK(is_refused([&] { return eye(3, 3, -v.size()); }));
  CHECK(is_refused([&] { return split(x, {-v.size()}); }));
  CHECK(is_refused([&] { return arange(-v.size(), 0); }));
  CHECK(holds(roll(arange(5), v.size()), {3, 4, 0, 1, 2}));
}

TEST_CASE("a power of a half and a variance follow the array API at their edges") {
  CHECK(to_string(pow(Tensor<float>{-inf32, -0.f, 4, -1}, 0.5)) == "[inf  0.  2. nan]");
  CHECK(holds(var(Tensor<float>{{1, 2}}, 1, Correction{2}), {nan32}));
  CHECK(holds(stddev(Tensor<float>{{1, 2}}, 1, Correction{3}), {nan32}));
}

}  // namespace
}  // namespace weft::testing

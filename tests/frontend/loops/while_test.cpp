#include <complex>
#include <tuple>

#include "tests/frontend/loops/support.hpp"

namespace weft::testing {
namespace {

TEST_CASE("each element stops by itself") {
  const Tensor<std::int64_t> starts = arange<std::int64_t>(1, 1000);
  const auto [ones, steps] =
      while_loop([](auto n, auto) { return n != 1; },
                 [](auto n, auto k) { return std::tuple{where(n % 2 == 0, floor_divide(n, 2), 3 * n + 1), k + 1}; },
                 std::tuple{starts, 0});
  CHECK(gives(steps, tabulate<int>({999}, [](std::int64_t i) {
                int count = 0;
                for (std::int64_t n = i + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++count;
                return count;
              })));
  CHECK(explain(steps).kernels == 1);
}

TEST_CASE("the Mandelbrot set has the counts of separate statements") {
  const Tensor<std::complex<float>> c = noise({37, 1}, 1) * std::complex<float>(0, 1) + noise({53}) - 0.5F;
  const auto goes_on = [](auto z, auto n) { return abs(z) < 2 && n < 40; };
  const auto [z, n] =
      while_loop(goes_on, [&](auto z, auto n) { return std::tuple{z * z + c, n + 1}; }, std::tuple{c, 0});
  Tensor<std::complex<float>> zs = c;
  Tensor<int> ns = zeros<int>(c.shape());
  while (item(any(goes_on(zs, ns))))
    std::tie(zs, ns) = eval(where(goes_on(zs, ns), zs * zs + c, zs), where(goes_on(zs, ns), ns + 1, ns));
  CHECK(gives(n, ns));
  CHECK(gives(real(z), real(zs)));
}

TEST_CASE("a condition of one element stops them all") {
  const Tensor<double> start = {1, 2, 3};
  for (const double limit : {1.0, 7.0, 13.0, 100.0}) {
    Tensor<double> expected = start;
    int count = 0;
    for (; item(sum(expected)) < limit; ++count) expected *= 2;
    const auto [x, n] = while_loop([&](auto x, auto) { return sum(x, keepdims) < limit; },
                                   [](auto x, auto n) { return std::tuple{2 * x, n + 1}; }, std::tuple{start, 0});
    CHECK(gives(x, expected));
    CHECK(item(n) == count);
  }
}

TEST_CASE("the body does not run where the condition is false from the start") {
  const Tensor<std::int64_t> jumps = {2, 9, 1, 1};
  const auto walk = [&](std::int64_t from) {
    return item(while_loop([](auto i) { return i < 4; }, [&](auto i) { return i + jumps(i); }, from));
  };
  CHECK(walk(0) == 4);
  CHECK(walk(7) == 7);
}

TEST_CASE("rows with a state of their own leave a block at a time") {
  const Tensor<float> start = abs(noise({9000, 3})) + 0.01F;
  const auto is_short = [](auto p) { return sum(p * p, 1, keepdims) < 50; };
  const auto body = [](auto p) { return 1.1F * p + 0.01F * sum(p, 1, keepdims); };
  Tensor<float> expected = start;
  while (item(any(is_short(expected)))) expected = where(is_short(expected), body(expected), expected);
  for (const int limit : {1000, 1001}) CHECK(holds(while_loop(is_short, body, start, limit), expected));
  CHECK(mentions(explain(while_loop(is_short, body, start)), "in windows"));
}

TEST_CASE("at its limit it throws, soon, and writes nothing") {
  const auto is_small = [](auto x) { return x < 10; };
  const auto next = [](auto x) { return x + 1; };
  const SavedSettings saved;
  for (const Backend way : {Backend::interpreter, Backend::jit}) {
    set_backend(way);
    Tensor<float> x = {0, 5, 20};
    CHECK_ERROR(Error, x = while_loop(is_small, next, x, 9), "while_loop", "limit of 9 steps");
    CHECK_ERROR(Error, x = while_loop([](auto x) { return min(x) < 10; }, next, x, 9), "limit of 9 steps");
    CHECK(holds(x, {0, 5, 20}));
    CHECK(holds(while_loop(is_small, next, x, 10), {10, 10, 20}));
  }
  const Tensor<float> many = zeros<float>({4'000'000});
  CHECK_ERROR(Error, eval(while_loop(is_small, [](auto x) { return x - 1; }, many)), "limit of 1000000 steps");
  CHECK_ERROR(ShapeError, while_loop(is_small, next, many, 0), "while_loop", "positive");
}

TEST_CASE("a condition must be bools that fit the state") {
  const Tensor<float> x = noise({4, 3});
  const auto same = [](auto x) { return x; };
  CHECK_ERROR(TypeError, while_loop(same, same, x), "while_loop", "bools", "float32");
  CHECK_ERROR(ShapeError, while_loop([](auto x) { return sum(x, 1) < 0; }, same, x), "condition has shape (4,)");
  CHECK(Tensor<float>(while_loop([](auto x) { return x < 1; }, same, zeros<float>({0}))).shape() == Shape{0});
}

TEST_CASE("a gradient through it is refused by name, and one around it is not") {
  const Tensor<double> a = {4, 9};
  const Lazy<double> root =
      while_loop([&](auto x) { return abs(x * x - a) > 1e-12; }, [&](auto x) { return (x + a / x) / 2; }, a);
  CHECK_ERROR(Error, grad(sum(root), a), "grad", "while_loop");
  CHECK(is_near(grad(sum(a * detach(root)), a), {2, 3}));
}

}  // namespace
}  // namespace weft::testing

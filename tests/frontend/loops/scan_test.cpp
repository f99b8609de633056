#include <complex>
#include <tuple>

#include "tests/frontend/loops/support.hpp"
#include "tests/support/counting_resource.hpp"

namespace weft::testing {
namespace {

const auto smoothed = [](auto h, auto x) { return 0.9F * h + 0.1F * x; };

TEST_CASE("scan stacks the state after each step") {
  const Tensor<int> xs = {1, 2, 3, 4};
  CHECK(gives(scan([](auto h, auto x) { return 10 * h + x; }, 0, xs), {1, 12, 123, 1234}));
  const auto [sums, products] = scan([](auto s, auto p, auto x, auto y) { return std::tuple{s + x, p * y}; },
                                     std::tuple{0, 1}, std::tuple{xs, xs + 1});
  CHECK(gives(sums, {1, 3, 6, 10}));
  CHECK(gives(products, {2, 6, 24, 120}));
  CHECK(gives(flip(scan([](auto h, auto x) { return 10 * h + x; }, 0, flip(xs))), {4321, 432, 43, 4}));
}

TEST_CASE("an elementwise scan along any axis is one kernel, with the bits of separate statements") {
  for (const Shape& shape : {Shape{37, 301}, Shape{300, 150}, Shape{5, 3}}) {
    const Tensor<float> xs = noise(shape);
    for (const int axis : {0, 1}) {
      const Tensor<float> h0 = noise({shape[1 - axis]}, 1);
      const Lazy<float> all = scan(smoothed, h0, xs, axis);
      CHECK(gives(all, scanned(smoothed, h0, xs, axis)));
      CHECK(explain(all).kernels == 1);
      CHECK(explain(all).temporary_bytes == 0);
    }
  }
  const Tensor<float> cube = noise({6, 40, 9});
  CHECK(gives(scan(smoothed, 0.0F, cube, -2), scanned(smoothed, Tensor<float>(zeros<float>({6, 9})), cube, 1)));
}

TEST_CASE("a scan fuses with what is around it, and stores only what is read") {
  const Tensor<float> xs = noise({200, 4096});
  const Lazy<float> all = scan(smoothed, 0.0F, exp(xs));
  const Tensor<float> expected = scanned(smoothed, Tensor<float>(zeros<float>({4096})), Tensor<float>(exp(xs)));
  for (const Lazy<float>& read :
       {all[-1], Lazy<float>(2 * all[-1] + xs[0]), Lazy<float>(max(all, 0)), Lazy<float>(all * xs)}) {
    CHECK(explain(read).kernels == 1);
    CHECK(explain(read).temporary_bytes == 0);
  }
  CHECK(holds(all[-1], expected[-1]));
  CHECK(holds(all[3], expected[3]));
  CHECK(holds(max(all, 0), max(expected, 0)));
  CHECK(holds(all * xs, expected * xs));
}

TEST_CASE("a scan can replace its own input") {
  for (const int axis : {0, 1}) {
    Tensor<float> xs = noise({70, 90});
    const Tensor<float> first = moveaxis(xs, axis, 0)[-1];
    const Tensor<float> expected = scanned(smoothed, first, xs, axis);
    xs = scan(smoothed, moveaxis(xs, axis, 0)[-1], xs, axis);
    CHECK(holds(xs, expected));
  }
}

TEST_CASE("tridiagonal systems are solved by a scan each way") {
  const Tensor<double> d = noise<double>({50, 70});
  for (const int axis : {0, 1}) {
    const auto [c, e] = scan(
        [](auto c, auto e, auto d) {
          const auto pivot = 4 - c;
          return std::tuple{1 / pivot, (d - e) / pivot};
        },
        std::tuple{0.0, 0.0}, d, axis);
    const Lazy<double> all_c = axis == 0 ? c(_, newaxis) : c;  // It never meets the input, so it stays a number.
    const auto back = [](auto x, auto c, auto e) { return e - c * x; };
    const Tensor<double> x =
        flip(scan(back, 0.0, std::tuple{flip(broadcast_to(all_c, d.shape()), axis), flip(e, axis)}, axis), axis);
    const Tensor<double> wide = pad(moveaxis(x, axis, 0), {{1, 1}, {0, 0}});
    CHECK(is_near(wide(slice(_, -2)) + 4 * wide(slice(1, -1)) + wide(slice(2, _)), moveaxis(d, axis, 0), 1e-12));
  }
}

TEST_CASE("a body with products, reductions and gathers repeats its launches") {
  const Tensor<float> w = noise({8, 8}, 1), u = noise({5, 8}, 2), table = noise({11, 8}, 3), xs = noise({40, 3, 5});
  const auto cell = [&](auto h, auto x) { return tanh(matmul(h, w) + matmul(x, u)); };
  const Tensor<float> h0 = noise({3, 8}, 4);
  CHECK(gives(scan(cell, h0, xs), scanned(cell, h0, xs)));
  const Tensor<float> across = moveaxis(xs, 0, 1);
  CHECK(gives(scan(cell, h0, across, 1), scanned(cell, h0, across, 1)));

  const Tensor<std::int64_t> seen = tabulate<std::int64_t>({40}, [](std::int64_t i) { return i * 7 % 11; });
  const auto forward = [&](auto alpha, auto symbol) {
    const auto next = matmul(alpha, abs(w)) * abs(table(symbol));
    return next / sum(next);
  };
  CHECK(gives(scan(forward, abs(h0[0]), seen), scanned(forward, Tensor<float>(abs(h0[0])), seen)));
  Tensor<float> target = h0[0];
  CHECK_ERROR(IndexError, target = scan(forward, target, seen + 1)[-1], "index 11");
  CHECK(holds(target, h0[0]));
}

TEST_CASE("an elementwise body may look up a table with its input") {
  const Tensor<double> table = {1, 2, 3};
  const auto add = [&](auto h, auto i) { return h + table(i); };
  CHECK(gives(scan(add, 0.0, arange<int>(3)), {1, 3, 6}));
  CHECK(gives(scan(add, 0.0, arange<int>(3))[-1], full<double>({}, 6)));
  const Tensor<std::int64_t> ids = tabulate<std::int64_t>({300, 700}, [](std::int64_t i) { return i * i % 7 % 3; });
  for (const int axis : {0, 1}) CHECK(gives(scan(add, 0.0, ids, axis), cumulative_sum(table(ids), axis)));
  CHECK_ERROR(IndexError, eval(scan(add, 0.0, arange<int>(4))), "3");
}

TEST_CASE("a body cannot draw random numbers, which would be the same in each step") {
  Generator rng(1);
  const Generator before = rng;
  const auto walk = [&](auto h) { return h + rng.normal({2}); };
  CHECK_ERROR(Error, iterate(walk, zeros({2}), 4), "normal", "iterate", "before the loop");
  CHECK_ERROR(Error, vmap(walk)(zeros({3, 2})), "vmap");
  CHECK(rng == before);
  const Lazy<double> draws = rng.normal({4, 2});
  const auto add = [](auto h, auto x) { return h + x; };
  CHECK(gives(scan(add, 0.0, draws), scanned(add, zeros({2}), eval(draws))));
}

TEST_CASE("a step allocates nothing, and another length or scalar compiles nothing") {
  const Tensor<float> w = noise({16, 16}, 1);
  const auto allocations_for = [&](std::int64_t length, float rate) {
    const Tensor<float> xs = noise({length, 16});
    const CountingResource resource;
    const Tensor<float> last = scan([&](auto h, auto x) { return rate * softmax(matmul(h, w) + x, 0); }, xs[0], xs)[-1];
    const Tensor<float> rows = scan([&](auto h, auto x) { return rate * h + x; }, 0.0F, transpose(xs), 1);
    return resource.allocations;
  };
  const std::int64_t allocations = allocations_for(50, 0.5F);
  CHECK(plans_compiled_by([&] {
          for (const std::int64_t length : {51, 7, 3000}) CHECK(allocations_for(length, 0.25F) == allocations);
        }) == 0);
}

TEST_CASE("states of any dtype, and of a dtype that is known at run time") {
  const Tensor<std::complex<double>> zs = make_complex(Tensor<double>{1, 0, 2}, Tensor<double>{2, 1, 0});
  const Tensor<std::complex<double>> products = scan([](auto p, auto z) { return p * z; }, std::complex<double>(1), zs);
  CHECK(products(2) == std::complex<double>(-4, 2));
  const Tensor<bool> flips = {true, false, true, true};
  CHECK(holds(scan([](auto on, auto flip) { return on != flip; }, false, flips), {true, true, false, true}));
  const AnyTensor any = Tensor<float>{1, 2, 3};
  const AnyLazy sums = scan([](auto h, auto x) { return h + x; }, any[0], any);
  CHECK(holds(sums.as<float>(), {2, 4, 7}));
}

TEST_CASE("a length of 0 or 1, and a batch of none") {
  const Tensor<float> h0 = {1, 2};
  CHECK(Tensor<float>(scan(smoothed, h0, zeros<float>({0, 2}))).shape() == Shape{0, 2});
  CHECK(Tensor<float>(scan(smoothed, 0.0F, zeros<float>({5, 0}))).shape() == Shape{5, 0});
  CHECK(gives(scan([](auto h, auto x) { return h + x; }, h0, ones<float>({1, 2})), {{2, 3}}));
  CHECK(gives(scan([](auto h, auto x) { return h + 1 + sum(x); }, h0, ones<float>({2, 0})), {{2, 3}, {3, 4}}));
}

TEST_CASE("a body that changes its state's shape or dtype, or evaluates it, is told so") {
  const Tensor<float> h0 = {1, 2}, xs = noise({4, 3, 2});
  CHECK_ERROR(ShapeError, scan(smoothed, h0, xs), "scan", "changes the shape of the state", "(2,)", "(3, 2)");
  CHECK_ERROR(TypeError, scan(smoothed, 0, xs), "scan", "changes the dtype", "int32");
  CHECK_ERROR(TypeError, scan([](auto h, auto x) { return std::tuple{h, x}; }, h0, xs), "2 parts for a state of 1");
  CHECK_ERROR(ShapeError, scan([](auto h, auto, auto) { return h; }, h0, std::tuple{xs, h0}), "lengths, 4 and 2");
  CHECK_ERROR(ShapeError, scan(smoothed, h0, xs, 3), "scan", "axis");
  CHECK_ERROR(Error, scan([](auto h, auto) { return Tensor<float>(h + 1); }, h0, xs), "cannot evaluate");
  CHECK_ERROR(Error, scan([](auto h, auto x) { return h * x(0, 0); }, h0, xs), "cannot evaluate");
  CHECK_ERROR(Error, scan([](auto h, auto) { return h + sum(h(h > 0)); }, h0, xs), "cannot evaluate");
  Lazy<float> leaked;
  const Lazy<float> all = scan([&](auto h, auto) { return (leaked = h) + 1; }, h0, xs);
  CHECK_ERROR(Error, Tensor<float>(all + leaked), "have no values");
}

TEST_CASE("a scan in a compiled function takes any length") {
  const auto filter = compile([](auto xs) { return scan(smoothed, 0.0F, xs); }, spec<float>({-1, 3}));
  for (const std::int64_t length : {1, 2, 77}) {
    const Tensor<float> xs = noise({length, 3});
    CHECK(holds(Tensor<float>(filter(xs)), scan(smoothed, 0.0F, xs)));
  }
}

}  // namespace
}  // namespace weft::testing

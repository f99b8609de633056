#include <tuple>
#include <vector>

#include "tests/frontend/loops/support.hpp"

namespace weft::testing {
namespace {

template <class Function, class... Ts>
Verdict maps(Function function, const Tensor<Ts>&... inputs) {
  const auto all = vmap(function)(inputs...);
  std::vector<Tensor<element_t<decltype(all)>>> each;
  for (std::int64_t i = 0; i < all.shape(0); ++i) each.emplace_back(function(Lazy<Ts>(inputs[i])...));
  return gives(all, stack(each));
}

TEST_CASE("vmap gives what its function gives for each slice") {
  const Tensor<float> xs = noise({5, 6}), ws = noise({5, 6, 7}, 1), w = noise({6, 7}, 2), ordered = sort(noise({9}));
  const Tensor<std::int64_t> picks = tabulate<std::int64_t>({5, 2}, [](std::int64_t i) { return i * 5 % 6; });
  CHECK(maps([](auto x, auto w) { return tanh(matmul(x, w)); }, xs, ws));
  CHECK(maps([&](auto x) { return softmax(matmul(x, w), 0) + sum(x); }, xs));
  CHECK(maps([&](auto) { return w + 1; }, xs));
  CHECK(maps([](auto w) { return cumulative_sum(reshape(pad(w, 1, PadMode::reflect), {4, -1}), 1); }, ws));
  CHECK(maps([&](auto x, auto i) { return concat({x(i), w(i, 0), x(picks[0])}); }, xs, picks));
  CHECK(maps([&](auto x, auto i) { return at(w, i, 3).add(x(slice(2))); }, xs, picks));
  CHECK(maps([&](auto x) { return argsort(x) + searchsorted(ordered, x) + searchsorted(sort(x), ordered[0]); }, xs));
  CHECK(maps([](auto x) { return vectorize([](float v) { return v > 0 ? v : 7; })(x); }, xs));
  CHECK_ERROR(IndexError, eval(vmap([](auto x, auto i) { return x(i + 1); })(xs, picks)), "index 6");
}

TEST_CASE("a mapped product is one product") {
  const Tensor<float> xs = noise({64, 48}), w = noise({48, 32}, 1);
  const auto all = vmap([&](auto x) { return maximum(matmul(x, w), 0); })(xs);
  CHECK(explain(all).kernels == 1);
  CHECK(explain(all).temporary_bytes == 0);
}

TEST_CASE("vmap takes loops, gradients and another vmap") {
  const Tensor<float> xs = noise({4, 6, 3}), w = noise({3}, 1);
  CHECK(maps([](auto x) { return scan([](auto h, auto v) { return h / 2 + v; }, 0.0F, x); }, xs));
  CHECK(maps([&](auto x) { return iterate([&](auto h) { return roll(h, 1) * x[0]; }, w, 5); }, xs));
  CHECK(maps([](auto x) { return while_loop([](auto v) { return norm(v) < 30; }, [](auto v) { return 1.5F * v; }, x); },
             xs));
  CHECK(maps([&](auto x) { return grad(sum(square(matmul(x, w))), w); }, xs));
  CHECK(maps([](auto x) { return vmap([&](auto row) { return matmul(x, row); })(x); }, xs));
  const auto step = [](auto h, auto x) { return vmap([&](auto row) { return max(row * h); })(x)(slice(3)); };
  const Tensor<float> steps = noise({5, 6, 3}, 2);
  CHECK(gives(scan(step, w, steps), scanned(step, w, steps)));
}

TEST_CASE("a gradient reaches a captured view of an expression") {
  const Tensor<double> rows = {{1, 2}, {3, 4}}, base = {1, 2};
  const Lazy<double> w = flip(base + 1);
  const auto joined = vmap([&](auto row) { return concat({row, w}); });
  CHECK(holds(grad(sum(joined(rows)), w), {2, 2}));
  const auto doubled = vmap([&](auto row) { return iterate([&](auto v) { return v + row; }, w, 2); });
  CHECK(holds(grad(sum(doubled(rows)), w), {2, 2}));
}

TEST_CASE("vmap returns tuples, takes an empty batch, and checks its inputs") {
  const Tensor<int> xs = {{1, 2}, {3, 4}};
  const auto extremes = vmap([](auto x) { return std::tuple{min(x), max(x)}; });
  CHECK(holds(std::get<1>(extremes(xs)), {2, 4}));
  CHECK(std::get<0>(extremes(xs(slice(0)))).shape() == Shape{0});
  CHECK_ERROR(ShapeError, vmap([](auto a, auto) { return a; })(xs, xs(slice(1))), "vmap", "lengths, 2 and 1");
  CHECK_ERROR(ShapeError, extremes(xs[0][0]), "vmap");
  CHECK_ERROR(Error, vmap([](auto x) { return x * item(sum(x)); })(xs), "vmap", "cannot evaluate");
}

}  // namespace
}  // namespace weft::testing

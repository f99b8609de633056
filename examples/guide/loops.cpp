// The snippets of docs/guide/loops.md.

#include <tuple>

#include <weft/weft.hpp>

#include "../check.hpp"
#include "pages.hpp"

using namespace weft;

namespace {

void recurrences() {
  Tensor<float> xs = {{2, 4, 8}, {4, 0, 0}};
  auto smooth = scan([](auto h, auto x) { return 0.5f * h + x; }, 0.0f, xs, 1);
  Tensor all = smooth;          // [[2, 5, 10.5], [4, 2, 1]]
  Tensor last = smooth(_, -1);  // [10.5, 1]; the earlier states are never stored

  check(all, {{2, 5, 10.5}, {4, 2, 1}});
  check(last, {10.5, 1});
  if (has_compiler()) check(explain(smooth).kernels == 1 && explain(smooth(_, -1)).temporary_bytes == 0);

  Tensor<double> force = {1, 0, 0}, drag = {0, 0.5, 0.5};
  auto step = [](auto place, auto speed, auto f, auto d) { return std::tuple{place + speed, speed + f - d * speed}; };
  auto [places, speeds] = scan(step, std::tuple{0.0, 0.0}, std::tie(force, drag));
  auto [p, s] = eval(places, speeds);  // one loop for both: [0, 1, 1.5] and [1, 0.5, 0.25]

  check(p, {0, 1, 1.5});
  check(s, {1, 0.5, 0.25});
}

void time_steps() {
  Tensor<double> u = {16, 0, 0, 0, 0};
  const auto in = slice(1, -1);
  auto diffuse = [&](auto v) { return at(v, in).set(0.5 * (v(slice(2, _)) + v(slice(-2)))); };
  u = iterate(diffuse, u, 3);  // [16, 10, 4, 2, 0]

  check(u, {16, 10, 4, 2, 0});
}

void until_done() {
  Tensor<int> start = {1, 6, 27};
  auto goes_on = [](auto x, auto /*n*/) { return x != 1; };
  auto collatz = [](auto x, auto n) { return std::tuple{where(x % 2 == 0, x >> 1, 3 * x + 1), n + 1}; };
  auto [ends, counts] = while_loop(goes_on, collatz, std::tuple{start, 0});
  Tensor steps = counts;  // [0, 8, 111]

  check(steps, {0, 8, 111});
  check(ends, {1, 1, 1});
}

void batches() {
  Tensor<float> points = {{3, 4}, {0, 2}}, weights = {1, 10};
  auto score = [&](auto point) { return sum(weights * point) / max(point); };
  Tensor scores = vmap(score)(points);  // [10.75, 10]

  check(scores, {10.75, 10});
}

void gradients() {
  Tensor<double> rate = {2, 3};
  auto grown = iterate([&](auto x) { return rate * x; }, 1.0, 3);
  Tensor slope = grad(sum(grown), rate);  // [12, 27]

  check(slope, {12, 27});
}

}  // namespace

void loops_page() {
  recurrences();
  time_steps();
  until_done();
  batches();
  gradients();
}

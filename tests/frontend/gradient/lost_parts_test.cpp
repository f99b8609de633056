// A gradient never lacks a part in silence, where values have passed through a stored tensor or a C++ number.

#include <vector>

#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

using Floats = Tensor<float>;

Floats parameter(Floats values) {
  values.set_requires_grad(true);
  return values;
}

}  // namespace

TEST_CASE("grad refuses stored values that were computed from an input") {
  const Floats x = {3, 4}, w = {1, 2};
  const auto decay = sum(w * w);
  const Floats product = x * w, deeper = tanh(product) + 1, total = sum(x * w), copy = w.copy(), part = w(slice(1));
  const auto [first, second] = eval(x + 1, softmax(w));
  Floats patched = x;
  patched(slice(1)) = w(slice(1, _));
  Floats longer = product, history = x, resized = product, roomy = product;
  longer.extend(x);
  history.extend(w * 2);
  resized.resize({3});
  roomy.reserve({1000});
  const Floats binned = bincount(Tensor<int>{1, 1}, w), distinct = unique_values(w);
  for (const Floats* stored : std::vector<const Floats*>{&product, &deeper, &total, &copy, &part, &second, &patched,
                                                         &longer, &history, &resized, &roomy, &binned, &distinct}) {
    CHECK_ERROR(Error, grad(sum(*stored) + decay, w), "computed or copied from input 0", "auto h", "detach(h)");
    CHECK(holds(grad(sum(detach(*stored)) + decay, w), {2, 4}));
  }
  CHECK(holds(grad(sum(first * w), w), {4, 5}));
  const auto by_value = [&](auto p) { return sum(x * p); };
  CHECK_ERROR(Error, value_and_grad(by_value(w) + decay, x, w), "value_and_grad", "input 1");
  CHECK_ERROR(Error, grad(sum(product) + sum(floor(w)), w), "computed or copied");
  CHECK(holds(grad(sum(product), w, allow_unused), {0, 0}));
}

TEST_CASE("stored values through which no gradient would pass are constants") {
  const Floats w = {1, 2};
  const Floats detached = detach(w * 3), mask = astype<float>(w > 1), steps = floor(w * 3),
               picked = where(w > 1, 2.f, 1.f);
  Floats paused;
  {
    const NoGrad guard;
    paused = w * 3;
  }
  CHECK(holds(grad(sum(w * (detached + mask + steps + picked + paused)), w), {10, 21}));
  const Floats other = w * 2;
  CHECK(holds(std::get<0>(grad(sum(w * other), w, other)), {2, 4}));
  CHECK(holds(vjp(w * w, other, w), {4, 16}));
}

TEST_CASE("stored values from an input's earlier values are constants") {
  Floats w = {1, 2}, previous = {0, 0}, momentum = {0, 0};
  previous = w;
  w += 1;
  CHECK(holds(grad(sum(square(w - previous)), w), {2, 2}));
  assign(into(w, momentum), w - 1, w * 2);
  CHECK(holds(grad(sum(w * momentum), w), {4, 6}));
  CHECK_THROWS_AS(previous = w(Tensor<int>{0, 7}), IndexError);
  CHECK(holds(grad(sum(w * previous), w), {1, 2}));
  Floats reused = w * 2;
  reused.fill(5);
  CHECK(holds(grad(sum(w * reused), w), {5, 5}));
  reused = w;
  for (const int i : {0, 1}) reused(slice(i, i + 1)) = 3;
  CHECK(holds(grad(sum(w * reused), w), {3, 3}));
  previous = w;
  for (float& element : w) element += 2;
  CHECK(holds(grad(sum(square(w - previous)), w), {4, 4}));
}

TEST_CASE("other parts of an input's storage are other tensors") {
  const Floats both = {{1, 2}, {3, 4}};
  const Floats of_row = both[0] * 2, of_column = both(_, 0) * 2;
  CHECK(holds(grad(sum(both[1] * of_row), both[1]), {2, 4}));
  CHECK(holds(grad(sum(both(_, 1) * of_column), both(_, 1)), {2, 6}));
  CHECK_ERROR(Error, grad(sum(both * of_column), both), "computed or copied");
}

TEST_CASE("a parameter that reaches the loss only as a number has no gradient to give") {
  const Floats x = {3, 4};
  using Read = float (*)(const Floats&);
  const Read reads[] = {[](const Floats& a) { return a(0); }, [](const Floats& a) { return a.view()(1); },
                        [](const Floats& a) { return std::exp(item(a[0])); },
                        [](const Floats& a) { return item(sum(a * a)); },
                        [](const Floats& a) { return item(eval(sum(eval(a * 2)))); }};
  for (const Read read : reads) {
    const Floats a = parameter({1, 2}), b = parameter({5, 6}), idle = parameter({0, 0});
    {
      const NoGrad guard;
      CHECK(a(0) == 1);
    }
    const Floats scaled = read(a) * x + b;
    backward(sum(scaled));
    CHECK_ERROR(Error, a.grad(), "read as C++ numbers", "w[0] for w(0)");
    CHECK(holds(b.grad(), {1, 1}));
    CHECK(holds(idle.grad(), {0, 0}));
  }
}

TEST_CASE("looking at a parameter or its loss is no error") {
  const Floats w = parameter({1, 2}), watched = parameter({1, 2});
  const auto loss = sum(w * w);
  CHECK(w(0) + item(loss) + detach(watched)(0) == 7);
  {
    const NoGrad guard;
    CHECK(item(sum(watched)) == 3);
  }
  CHECK(item(sum(watched * watched)) + eval(watched * 2)(0) == 7);
  CHECK(holds(w.grad(), {0, 0}));
  backward(loss);
  CHECK(holds(w.grad(), {2, 4}));
  CHECK(holds(watched.grad(), {0, 0}));
}

}  // namespace weft::testing

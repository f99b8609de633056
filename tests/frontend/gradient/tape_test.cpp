#include <thread>
#include <vector>

#include "frontend/tape/tape.hpp"
#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

using Doubles = Tensor<double>;

Doubles parameter(Doubles values) {
  values.set_requires_grad(true);
  return values;
}

}  // namespace

TEST_CASE("gradients follow assignments, and accumulate") {
  Doubles w = parameter({1, 2});
  CHECK(holds(w.grad(), {0, 0}));
  for (int round = 1; round <= 2; ++round) {
    const Doubles h = w * w;
    CHECK(h.requires_grad());
    backward(sum(h * w));
    CHECK(holds(w.grad(), {3.0 * round, 12.0 * round}));
  }
  const View<double> kept = w.grad();
  w.zero_grad();
  backward(w * w, Doubles{1, 10});
  CHECK(holds(w.grad(), {2, 40}));
  CHECK(holds(kept, {6, 24}));
  w.grad() *= 0.5;
  CHECK(holds(w.grad(), {1, 20}));
}

TEST_CASE("detach and NoGrad make constants") {
  Doubles w = parameter({1, 2});
  const Doubles h = 3 * w;
  CHECK_FALSE(eval(detach(h)).requires_grad());
  CHECK_FALSE(eval(floor(h)).requires_grad());
  const Doubles product = detach(h) * h;
  backward(sum(product));
  CHECK(holds(w.grad(), {9, 18}));
  {
    const NoGrad guard;
    {
      const NoGrad inner;
    }
    w -= w.grad();
    CHECK_FALSE(eval(2 * w).requires_grad());
  }
  CHECK(holds(w, {-8, -16}));
  CHECK(eval(2 * w).requires_grad());
  w.set_requires_grad(false);
  CHECK_FALSE(eval(2 * w).requires_grad());
}

TEST_CASE("a later write cannot spoil a gradient") {
  Doubles w = parameter({1, 2});
  Doubles x = {3, 4};
  Tensor<int> ids = {1, 1};
  Doubles h = exp(0 * w) * w * w * x + w(ids);
  const Doubles loss = sum(h);
  x(0) = 100;
  ids.fill(0);
  w.data()[1] = 100;
  h.fill(0);
  backward(loss);
  CHECK(holds(w.grad(), {6, 18}));
}

TEST_CASE("writes in place and through views give the right gradient") {
  const Doubles w = parameter({1, 2, 3, 4, 5, 6, 7, 8});
  Doubles h = w;
  Doubles expected;
  SUBCASE("the whole") {
    h *= h;
    h += w;
    expected = 2 * w + 1;
  }
  SUBCASE("a constant") {
    h(slice(2, _)) = 0;
    expected = {1, 1, 0, 0, 0, 0, 0, 0};
  }
  SUBCASE("a shift over itself") {
    h(slice(1, _)) = 2 * h(slice(_, -1));
    expected = {3, 2, 2, 2, 2, 2, 2, 0};
  }
  SUBCASE("two targets at once") {
    assign(into(h[0], h[1]), 2 * h[1], 3 * h[0]);
    expected = {3, 2, 1, 1, 1, 1, 1, 1};
  }
  SUBCASE("repeated indices") {
    h(Tensor<int>{0, 0}) = w(slice(6, _));
    expected = {0, 1, 1, 1, 1, 1, 1, 2};
  }
  SUBCASE("a tensor that had no history") {
    h = zeros<double>(16);
    h(slice(_, _, -2)) = w * w;
    expected = 2 * w;
  }
  SUBCASE("under NoGrad") {
    const NoGrad guard;
    h(slice(1, _)) *= 2;
    expected = {1, 0, 0, 0, 0, 0, 0, 0};
  }
  backward(sum(h));
  CHECK(holds(w.grad(), expected));
}

TEST_CASE("a write that the tape cannot follow is an error, which changes nothing") {
  Doubles w = parameter({1, 2});
  Doubles h = 2 * w;
  h(0) = 5;
  const Doubles later = h * w;
  CHECK_ERROR(Error, backward(sum(later)), "backward", "reference", "slice");
  CHECK_ERROR(Error, backward(sum(h)), "reference");
  CHECK_ERROR(Error, w -= w.grad(), "NoGrad");
  std::vector<double> memory = {7, 7};
  CHECK_ERROR(Error, wrap(memory).fill(2 * w), "borrowed");
  CHECK_ERROR(Error, Doubles().extend(w), "extend", "concat");
  CHECK_ERROR(Error, h.resize(3), "resize", "NoGrad");
  CHECK_ERROR(Error, w.extend({1}), "extend", "set_requires_grad(false)");
  CHECK_ERROR(Error, backward(sum(unique_values(w))), "unique_values");
  const Function twice = compile([](const auto& x) { return 2 * x; }, spec<double>({2}));
  CHECK_ERROR(Error, backward(sum(twice(w))), "compiled Function");
  CHECK(memory[0] == 7);
  CHECK(holds(w, {1, 2}));
  CHECK(holds(w.grad(), {0, 0}));
}

TEST_CASE("misuse is refused by name") {
  const Doubles w = parameter({1, 2});
  CHECK_ERROR(ShapeError, backward(w), "backward", "scalar");
  CHECK_ERROR(TypeError, Tensor<int>{1}.set_requires_grad(true), "integer");
  CHECK_ERROR(Error, eval(2 * w).grad(), "set_requires_grad(true)");
  CHECK(parameter(Doubles()).grad().size() == 0);
}

TEST_CASE("backward frees what it used, and no more") {
  const Doubles w = parameter({1, 2});
  const auto [first, second] = eval(w * w, 3 * w);
  backward(sum(first));
  CHECK_ERROR(Error, backward(sum(first)), "earlier backward");
  backward(sum(second));
  CHECK(holds(w.grad(), {5, 7}));
  Doubles rows = zeros<double>({2, 2});
  for (int row = 0; row < 2; ++row) {
    rows[row] = w;
    backward(sum(rows[row]));
  }
  CHECK(holds(w.grad(), {7, 9}));
}

TEST_CASE("a computed tensor can keep its gradient, and passes it on") {
  const Doubles w = parameter({1, 2});
  Doubles h = 3 * w;
  h.set_requires_grad(true);
  backward(sum(h * h));
  CHECK(holds(h.grad(), {6, 12}));
  CHECK(holds(w.grad(), {18, 36}));
  h.fill(1);
  backward(sum(h));
  CHECK(holds(h.grad(), {7, 13}));
  CHECK(holds(w.grad(), {18, 36}));
}

TEST_CASE("a copy that is given a gradient is a parameter of its own") {
  const Doubles w = parameter({1, 2});
  const Doubles copy = parameter(w);
  for (int round = 0; round < 2; ++round) backward(sum(copy * copy));
  CHECK(holds(copy.grad(), {4, 8}));
  CHECK(holds(w.grad(), {0, 0}));
}

TEST_CASE("a view has its part of the gradient") {
  Doubles w = parameter({{1, 2}, {3, 4}});
  const View<double> column = w(_, 1);
  CHECK(column.requires_grad());
  CHECK_FALSE(detach(column).requires_grad());
  backward(sum(w * w));
  CHECK(holds(column.grad(), {4, 8}));
  column.zero_grad();
  CHECK(holds(w.grad(), zeros_like(w)));
}

TEST_CASE("grad refuses to take for a constant what the tape knows to depend on an input") {
  const Doubles w = parameter({1, 2});
  const Doubles h = eval(w * w) + 1;
  CHECK_ERROR(Error, grad(sum(h * w), w), "input 0", "backward", "detach");
  CHECK(holds(grad(sum(detach(h) * w), w), {2, 5}));
  CHECK(holds(grad(sum(h * w), h), {1, 2}));
}

TEST_CASE("16-bit cotangents are added up in float") {
  Tensor<bfloat16> w = {bfloat16(1)};
  w.set_requires_grad(true);
  Tensor<float> total = {0};
  for (int step = 0; step < 512; ++step) total += w;
  backward(total);
  CHECK(static_cast<float>(w.grad()(0)) == 512);
}

TEST_CASE("the weights of bincount are followed") {
  const Doubles w = parameter({1, 2, 3});
  backward(sum(bincount(Tensor<int>{1, 1, 0}, w) * Doubles{10, 1}));
  CHECK(holds(w.grad(), {1, 1, 10}));
}

TEST_CASE("a stored gradient can be differentiated on the tape") {
  const Doubles w = parameter({1, 2});
  const Doubles slope = grad(sum(w * w * w), w);
  backward(sum(slope));
  CHECK(holds(w.grad(), {6, 12}));
}

TEST_CASE("spare capacity changes nothing") {
  Doubles w = {1, 2};
  w.reserve(10);
  w.set_requires_grad(true);
  Doubles h = zeros<double>(2);
  h.reserve(10);
  for (int round = 0; round < 2; ++round) {
    h = w * w;
    backward(sum(h));
  }
  CHECK(holds(w.grad(), {4, 8}));
}

TEST_CASE("a long loop needs the plans of one step, and no deep stack") {
  const Doubles w = parameter({1});
  const auto run = [&](int steps) {
    Doubles h = {0};
    while (steps-- > 0) h = h + w;
    return h;
  };
  backward(sum(run(3)));
  const auto compiled = stats().compiled;
  backward(sum(run(500)));
  CHECK(stats().compiled == compiled);
  CHECK(holds(w.grad(), {503}));
  CHECK(item(run(50'000)) == 50'000);
}

TEST_CASE("threads may add to one gradient") {
  const Doubles w = parameter({1, 2});
  View<double> follower;
  SUBCASE("as new sums") {}
  SUBCASE("in place") { follower = w.grad(); }
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 50; ++round) backward(sum(eval(w * w)));
    });
  }
  threads.clear();
  CHECK(holds(follower.size() > 0 ? follower : w.grad(), {400, 800}));
}

TEST_CASE("the tape goes with its tensors") {
  {
    const Doubles w = parameter({1, 2});
    const Doubles h = w * w;
    CHECK(tape::is_in_use());
  }
  CHECK_FALSE(tape::is_in_use());
}

}  // namespace weft::testing

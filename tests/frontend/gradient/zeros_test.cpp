// A gradient is never zero by accident.

#include <cmath>
#include <complex>
#include <thread>
#include <vector>

#include "tests/support/checks.hpp"
#include "tests/support/counting_resource.hpp"

namespace weft::testing {
namespace {

using Floats = Tensor<float>;

Floats parameter(Floats values) {
  values.set_requires_grad(true);
  return values;
}

template <class X>
bool has_no_zero(const X& gradient) {
  return item(all(gradient != 0));
}

bool is_relatively_near(double actual, double expected) { return std::abs(actual / expected - 1) < 1e-5; }

}  // namespace

TEST_CASE("an input that is not used throws, unless that is allowed") {
  const Floats w = {1, 2}, b = {3, 4};
  const auto by_value = [](auto p) { return sum(p * p); };
  CHECK_ERROR(Error, grad(by_value(w), w), "grad: input 0", "(2,)", "allow_unused");
  CHECK_ERROR(Error, vjp(w * w, 1, w, b), "vjp: input 1");
  CHECK_ERROR(Error, value_and_grad(sum(eval(w * b)), w), "value_and_grad: input 0");
  CHECK_ERROR(Error, grad(sum(w), std::vector{w}), "input 0");
  CHECK_ERROR(Error, grad(w[0], w[1]), "input 0");
  CHECK_ERROR(Error, grad(sum(w), w * b), "input 0");
  CHECK_ERROR(Error, grad(sum(w), b, AllowUnused(false)), "input 0");

  const std::vector<View<const float>> both = {w, b};
  CHECK(holds(grad(sum(w), b, allow_unused), {0, 0}));
  CHECK(holds(std::get<0>(vjp(w * w, 1, w, b, allow_unused)), {2, 4}));
  CHECK(holds(grad(sum(w), both, allow_unused)[1], {0, 0}));
  CHECK(holds(std::get<2>(value_and_grad(sum(w), w, b, allow_unused)), {0, 0}));
  CHECK(holds(value_and_grad(sum(w), both, allow_unused).second[1], {0, 0}));
}

TEST_CASE("an input that is read where no gradient passes is used, and so is what a gradient was taken of") {
  const Floats w = {1, 2}, b = {3, 4};
  CHECK(holds(grad(sum(floor(w)), w), {0, 0}));
  CHECK(holds(grad(sum(detach(w) * b), w), {0, 0}));
  CHECK(holds(grad(sum(w(slice(0))), w), {0, 0}));
  const Lazy slope = grad(sum(3 * w) + sum(b), w);
  CHECK(holds(grad(sum(slope[0]), w), {0, 0}));
  CHECK(holds(grad(sum(grad(sum(slope), w)), b), {0, 0}));
  CHECK_ERROR(Error, grad(sum(grad(sum(w), w)), b), "input 0");
}

TEST_CASE("a formula with scalars is found where it was spelled again") {
  const Floats w = {1, 2};
  CHECK(holds(grad(sum(square(2 * w)), 2 * w), {4, 8}));
  const auto h = 2 * w + 1;
  CHECK(holds(grad(sum(h * h + (3 * w + 1) + 2 * w), h), {6, 10}));
}

TEST_CASE("formulas whose numbers may only happen to be equal are not taken for one") {
  const Floats p = {1, 2};
  const auto u = p * 1.0;
  CHECK(holds(grad(sum(u - p * 1.5), u), {1, 1}));
  CHECK_ERROR(Error, grad(sum(u - p * 1.0), u), "input 0", "spells twice", "name it once");
  CHECK_ERROR(Error, grad(sum(exp(p * 2) - exp(p * 2)), p, exp(p * 2)), "input 1", "spells twice");
  CHECK(holds(grad(sum(u - p * full<float>({}, 1)), u), {1, 1}));
}

TEST_CASE("a parameter that was made after its use is refused") {
  Floats w = {1, 2};
  const Floats b = parameter({3, 4});
  const Floats h = w * b, constant = detach(w) * b;
  w.set_requires_grad();
  CHECK_ERROR(Error, backward(sum(eval(h * 2))), "before its set_requires_grad(true)");
  CHECK(holds(b.grad(), {0, 0}));
  backward(sum(constant + w));
  CHECK(holds(w.grad(), {1, 1}));
}

TEST_CASE("grad refuses to take a compiled function of an input for a constant") {
  const Floats w = {1, 2}, x = {3, 4};
  const Function f = compile([](auto a) { return a * a; }, spec<float>({2}));
  const Function layer = compile([&](auto a) { return a * w; }, spec<float>({2}));
  for (const AnyTensor& y : {f(w), f(w + 1), f(f(w)), layer(x)}) {
    CHECK_ERROR(Error, grad(sum(y(slice(1))) + sum(w * w), w), "compiled Function", "input 0", "detach");
    CHECK(holds(grad(sum(detach(y)) + sum(w * w), w), {2, 4}));
  }
  CHECK(holds(grad(sum(f(x) * w), w), {9, 16}));
  CHECK(holds(grad(sum(f(detach(w)) * w), w), {1, 4}));
}

TEST_CASE("only a plain copy of a parameter is a parameter of its own") {
  Floats w = parameter({1, 2});
  const Floats h = w * w;
  Floats sources[] = {reshape(h, {2, 1}), h, flip(w), w(slice(1, _))};
  const Floats expected[] = {{2, 4}, {2, 4}, {1, 1}, {0, 1}};
  Lazy<float> loss = 0;
  Floats total = {0, 0};
  for (int i = 0; i < 4; ++i) {
    sources[i].set_requires_grad();
    loss += sum(sources[i]);
    total += expected[i];
  }
  Floats copy = Floats(w).copy();
  copy.set_requires_grad();
  backward(loss + sum(copy));
  CHECK(holds(w.grad(), total));
  CHECK(holds(copy.grad(), {1, 1}));
}

TEST_CASE("a loss from before its tensor was detached is refused") {
  Floats w = parameter({1, 2}), b = parameter({3, 4});
  for (int way = 0; way < 3; ++way) {
    Floats h = ones<float>({2});
    h = h * w;
    const auto product = h * b;
    if (way == 0) h = detach(h);
    if (way == 1) assign(into(h), detach(h * 1));
    if (way == 2) {
      const NoGrad guard;
      h = clip(h, 0, 9);
    }
    CHECK_ERROR(Error, backward(sum(product)), "taken off the tape", "before h = detach(h)");
    CHECK(item(sum(product)) == 11);
    backward(sum(h * b));
  }
  CHECK(holds(w.grad(), {0, 0}));

  Floats h = ones<float>({2});
  const auto loss = sum(h * b);
  for (int step = 0; step < 2; ++step) {
    h = h * w;
    backward(loss);
    h = detach(h);
  }
  CHECK(holds(w.grad(), {6, 12}));
}

TEST_CASE("a loss that is not on the tape is refused") {
  Floats w = parameter({1, 2});
  CHECK_ERROR(Error, backward(Floats{item(sum(w))}), "no tensor that requires a gradient");
  CHECK_NOTHROW(backward(sum(floor(w)) + sum(w(slice(0)))));
  const auto loss = sum(w);
  w = zeros<float>({2});
  CHECK_ERROR(Error, backward(loss), "replaced");
}

TEST_CASE("a zero from arithmetic hides no infinity") {
  const Floats x = {100, 100}, zero = {0, 0};
  const Tensor<bool> yes = {true, true};
  const std::vector ids{1, 0};
  const auto e = exp(x);
  const Lazy<float> losses[] = {
      log(1 + e),
      where(yes, log(1 + e), 0),
      log(1 + where(yes, e, 0)),
      maximum(-log(1 + e), -inf32) + where(!yes, e, 0),
      log(1 + e(ids)),
      log(1 + e(slice(1))) + log(1 + e(slice(1, _))),
      log(1 + max(e)),
      log(1 + matmul(e(newaxis), ones<float>({2, 2}))),
  };
  for (const Lazy<float>& loss : losses) {
    CAPTURE(&loss - losses);
    CHECK(has_no_zero(grad(sum(loss), x)));
  }
  CHECK(has_no_zero(grad(sum(square(sqrt(zero))), zero)));

  const Floats w = parameter({100, 100});
  const Floats stored = exp(w);
  const Floats logarithm = log(1 + stored);
  backward(sum(logarithm));
  CHECK(has_no_zero(w.grad()));
}

TEST_CASE("the zero of an element that was not picked stays zero") {
  const Floats x = {0, 4};
  const auto root = -sqrt(x) * -2;
  const Lazy<float> losses[] = {
      where(x > 0, root, 0),
      root[1],
      root(std::vector{1}),
      root(x > 0),
      max(root),
      (x > 0) * root,
      maximum(root, 1),
      filled(masked(root, x == 0), 0),
      sort(root)[1],
  };
  for (const Lazy<float>& loss : losses) {
    CAPTURE(&loss - losses);
    const Lazy slope = grad(sum(loss), x);
    CHECK(to_string(slope) == "[0.  0.5]");
    CHECK(holds(grad(sum(slope), x), {0, -0.0625}));
  }

  const Floats w = parameter({0, 4});
  const Floats stored = -sqrt(w);
  const Floats turned = stored * -2;
  backward(turned[1] + sum(where(w > 0, turned, 0)));
  CHECK(to_string(w.grad()) == "[0. 1.]");

  const Floats flat = {0, 0};
  CHECK(holds(grad(norm(flat) + stddev(flat) + filled(stddev(masked(flat, false)), 0), flat), {0, 0}));
}

TEST_CASE("slopes keep their digits in the tails") {
  const Floats x = {20, -20};
  for (const float slope : eval(grad(sum(sigmoid(x)), x))) CHECK(is_relatively_near(slope, 2.0611536e-9));
  for (const float slope : eval(grad(sum(tanh(x)), x))) CHECK(is_relatively_near(slope, 1.6993417e-17));
  const Tensor<double> zero = {0};
  CHECK(holds(grad(sum(grad(sum(grad(sum(tanh(zero)), zero)), zero)), zero), {-2}));
}

TEST_CASE_TEMPLATE("a norm and its gradient are right over the whole range", T, float, double) {
  using Limits = std::numeric_limits<T>;
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent - 3; power += 7) {
    CAPTURE(power);
    const T unit = std::ldexp(T(1), power);
    const Tensor<T> x = {3 * unit, -4 * unit};
    CHECK(item(norm(x)) == 5 * unit);
    CHECK(item(norm(make_complex(x[0], x[1]))) == 5 * unit);
    CHECK(is_near(grad(norm(x), x), {0.6, -0.8}));
  }
  CHECK(holds(norm(Floats{{inf32, 1}, {nan32, inf32}, {0, 0}}, 1), {inf32, nan32, 0}));
}

TEST_CASE("the tape keeps the rows that a loop writes and reads, and not the tensor at each step") {
  constexpr int rows = 300, columns = 64;
  CountingResource counter;
  const Floats w = parameter(full<float>({columns}, 1));
  Floats h = zeros<float>({rows, columns});
  h(std::vector{0}) = w * 2;
  for (int row = 1; row < rows; ++row) h(std::vector{row}) = h(std::vector{row - 1}) * w;
  std::size_t kept = 0;
  for (const auto& [block, bytes] : counter.live) kept += bytes;
  CHECK(kept < 10 * h.nbytes());
  backward(sum(h[-1]));
  CHECK(holds(w.grad(), full<float>({columns}, 2 * rows)));
}

TEST_CASE("threads that write different rows of one tensor lose no gradient") {
  constexpr int threads = 4, rows = 400;
  const Floats w = parameter({1, 2});
  Floats h = zeros<float>({rows, 2});
  {
    std::vector<std::jthread> writers;
    for (int first = 0; first < threads; ++first) {
      writers.emplace_back([&, first] {
        for (int row = first; row < rows; row += threads) h[row] = w * 2;
      });
    }
  }
  backward(sum(h));
  CHECK(holds(w.grad(), {2 * rows, 2 * rows}));
}

}  // namespace weft::testing

// The gradients of loops, beside those of the same steps written out. Random ones are checked in frontend/gradient/.

#include <tuple>
#include <vector>

#include "tests/frontend/loops/support.hpp"

namespace weft::testing {
namespace {

using Real = Lazy<double>;

template <class Body>
Real written_out(Body body, Real state, const Real& xs) {
  std::vector<Real> states;
  for (std::int64_t step = 0; step < xs.shape(0); ++step) states.push_back(state = body(state, xs[step]));
  return stack(states);
}

struct Lstm {
  explicit Lstm(std::int64_t length) : xs(noise<double>({length, 3, 5}, 4)) {}

  [[nodiscard]] auto cell(const Real& h, const Real& c, const Real& x) const {
    const Real z = matmul(x, wx) + matmul(h, wh) + bias;
    const auto gate = [&](int k) { return z(_, slice(4 * k, 4 * k + 4)); };
    const Real next = sigmoid(gate(0)) * c + sigmoid(gate(1)) * tanh(gate(2));
    return std::tuple{Real(sigmoid(gate(3)) * tanh(next)), next};
  }
  [[nodiscard]] Real loss() const {
    const auto [hs, cs] = scan([this](auto h, auto c, auto x) { return cell(h, c, x); }, std::tuple{h0, 0.0}, xs);
    return sum(square(hs)) + sum(cs[-1]);
  }
  [[nodiscard]] Real loss_written_out() const {
    Real h = h0, c = zeros({3, 4}), total = 0.0;
    for (std::int64_t step = 0; step < xs.shape(0); ++step) {
      std::tie(h, c) = cell(h, c, xs[step]);
      total = total + sum(square(h));
    }
    return total + sum(c);
  }
  [[nodiscard]] Tensor<double> gradients(const Real& of) const {
    const auto [a, b, c, d, e] = grad(of, wx, wh, bias, h0, xs);
    return concat({ravel(a), ravel(b), ravel(c), ravel(d), ravel(e)});
  }

  Tensor<double> wx = noise<double>({5, 16}), wh = noise<double>({4, 16}, 1), bias = noise<double>({16}, 2);
  Tensor<double> h0 = noise<double>({3, 4}, 3), xs;
};

TEST_CASE("the gradient of an LSTM is that of its steps written out, with and without checkpoints") {
  const Lstm lstm(11);
  const SavedSettings saved;
  set_backend(Backend::interpreter);
  const Tensor<double> expected = lstm.gradients(lstm.loss_written_out());
  set_backend(Backend::jit);
  CHECK(is_near(lstm.gradients(lstm.loss()), expected, 1e-12));
  set_checkpoint_limit(0);
  CHECK(is_near(lstm.gradients(lstm.loss()), expected, 1e-12));
}

TEST_CASE("the gradient of a loop compiles once for all lengths") {
  const auto run = [](std::int64_t length) {
    const Lstm lstm(length);
    return Tensor<double>(grad(lstm.loss(), lstm.wh));
  };
  run(20);
  CHECK(plans_compiled_by([&] {
          for (const int length : {21, 2, 500}) CHECK(std::isfinite(run(length)(0, 0)));
        }) == 0);
}

TEST_CASE("second derivatives pass through a loop") {
  const Tensor<double> a = noise<double>({4}), h0 = noise<double>({3, 4}, 1), xs = noise<double>({10, 3, 4}, 2);
  const auto body = [&](auto h, auto x) { return sin(a * h + x); };
  const auto second = [&](const Real& hs) { return Tensor<double>(grad(sum(square(grad(sum(hs * hs), a))), a)); };
  const Tensor<double> expected = second(written_out(body, h0, xs));
  CHECK(is_near(second(scan(body, h0, xs)), expected, 1e-12));
  const SavedSettings saved;
  set_checkpoint_limit(0);
  CHECK(is_near(second(scan(body, h0, xs)), expected, 1e-12));
}

TEST_CASE("with checkpoints, memory grows with the square root of the count") {
  const Tensor<float> u = noise({256, 256});
  const auto states_for = [&](std::int64_t count) {
    const auto last = iterate([](auto v) { return tanh(v + roll(v, 1, 0)); }, u, count);
    return explain(grad(sum(last), u)).temporary_bytes / u.nbytes();
  };
  CHECK(states_for(100) >= 100);
  CHECK(states_for(10'000) <= 2 * 100 + 12);
  CHECK(states_for(1'000'000) <= 2 * 1000 + 12);
}

TEST_CASE("a linear loop keeps no states for its gradient") {
  const Tensor<float> u = noise({50, 50});
  const auto last = iterate([](auto v) { return 0.5F * (v + roll(v, 1, 0)); }, u, 300);
  CHECK(explain(grad(sum(last * u), u)).temporary_bytes <= 6 * u.nbytes());
}

TEST_CASE("a step that is not picked passes on no NaN") {
  const Tensor<double> x = {4, -1};
  const auto last = iterate([](auto v) { return where(v > 0, sqrt(v), v); }, x, 2);
  CHECK(is_near(grad(sum(last), x), {0.25 / std::pow(4, 0.75), 1}));
}

TEST_CASE("a gradient may be taken within a step, and again around the loop") {
  const Tensor<double> k = {1, 2}, x0 = {3, 4};
  const auto descend = [&](auto x) { return x - 0.1 * grad(sum(k * x * x), x); };
  const Real last = iterate(descend, x0, 3);
  CHECK(is_near(last, x0 * pow(1 - 0.2 * k, 3)));
  CHECK(is_near(grad(sum(last), k), -0.6 * x0 * square(1 - 0.2 * k)));
}

TEST_CASE("the tape follows a loop") {
  Tensor<double> a = {0.5, 2};
  a.set_requires_grad(true);
  const Tensor<double> start = 3 * a;
  const Tensor<double> last = iterate([&](auto v) { return v * a; }, start, 4);
  backward(sum(last));
  CHECK(is_near(a.grad(), {15 * 0.0625, 15 * 16}));
}

TEST_CASE("a tensor that a tuple has copied for a loop still gets its gradient") {
  const Tensor<double> a = {1, 2}, b = {3, 4};
  const auto body = [](auto x, auto y) { return std::tuple{x * y, y}; };
  CHECK(holds(grad(sum(std::get<0>(iterate(body, std::tuple{a, b}, 2)) + a), a), {10, 17}));
  CHECK(holds(grad(sum(std::get<0>(iterate(body, std::tie(a, b), 2))), b), {6, 16}));
  std::tuple changed{a, b};
  std::get<0>(changed) *= 2;
  CHECK_ERROR(Error, grad(sum(std::get<0>(iterate(body, changed, 2))), a), "not used");
}

TEST_CASE("a state that the loss does not read passes on no gradient") {
  const Tensor<double> a = {1, 2}, b = {3, 4};
  const auto [x, y] = iterate([&](auto x, auto y) { return std::tuple{x * a, y * b}; }, std::tuple{1.0, 1.0}, 2);
  CHECK(holds(grad(sum(x), a), {2, 4}));
  CHECK(holds(grad(sum(x), b), {0, 0}));
}

}  // namespace
}  // namespace weft::testing

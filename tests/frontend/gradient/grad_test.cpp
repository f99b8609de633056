// `grad`, `vjp` and `value_and_grad`, on cases whose answers are known.

#include <complex>
#include <vector>

#include "frontend/gradient/derivative.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/choices.hpp"

namespace weft::testing {
namespace {

using Doubles = Tensor<double>;
constexpr double nan64 = std::numeric_limits<double>::quiet_NaN();

Tensor<float> noise(const Shape& shape) { return Generator(1).normal<float>(shape); }

}  // namespace

TEST_CASE("grad gives one expression, a tuple, or a vector for a range") {
  const Doubles a = {1, 2, 3};
  const Tensor<float> b = {4, 5, 6};
  const auto loss = sum(a * a * b);
  static_assert(std::is_same_v<decltype(grad(loss, a)), Lazy<double>>);
  CHECK(holds(grad(loss, a), {8, 20, 36}));
  const auto [da, db] = grad(loss, a, b);
  static_assert(std::is_same_v<decltype(db), const Lazy<float>>);
  CHECK(holds(db, {1, 4, 9}));

  const std::vector<Doubles> list = {Doubles{1, 2}, Doubles{3}};
  const std::vector<Lazy<double>> gradients = grad(sum(list[0] * list[1]), list);
  CHECK(holds(gradients[0], {3, 3}));
  CHECK(holds(gradients[1], {3}));
  const auto [total, stored] = value_and_grad(sum(list[0] * list[1]), list);
  CHECK(item(total) == 9);
  CHECK(holds(stored[1], {3}));

  const auto [value, tensor_a, tensor_b] = value_and_grad(loss, a, b);
  CHECK(item(value) == 78);
  CHECK(holds(tensor_a, {8, 20, 36}));
  CHECK(holds(tensor_b, {1, 4, 9}));
  const AnyTensor any = a;
  CHECK(holds(Lazy<double>(grad(sum(any * any), any)), {2, 4, 6}));
}

TEST_CASE("a gradient is lazy, and a step of descent sees the old values") {
  Doubles w = {1, 2};
  Doubles b = {3};
  const auto [dw, db] = grad(sum(w * b), w, b);
  assign(into(w, b), w - dw, b - db);
  CHECK(holds(w, {-2, -1}));
  CHECK(holds(b, {0}));
  CHECK(holds(db, {-3}));
}

TEST_CASE("vjp weighs a result by a cotangent, which broadcasts") {
  const Doubles x = {{1, 2}, {3, 4}};
  CHECK(holds(vjp(x * x, Doubles{1, 10}, x), {{2, 40}, {6, 80}}));
  CHECK(holds(vjp(transpose(x), 2, x), {{2, 2}, {2, 2}}));
  CHECK_ERROR(ShapeError, vjp(x, Doubles{1, 2, 3}, x), "vjp", "(3,)", "(2, 2)");
}

TEST_CASE("an input may be a view or an expression") {
  const Doubles w = {{1, 2, 3}, {4, 5, 6}};
  CHECK(holds(grad(sum(w * w), w(_, slice(_, _, -2))), {{6, 2}, {12, 8}}));
  CHECK(holds(grad(sum(square(w[1])), w(_, 0)), {0, 8}));
  CHECK(holds(grad(sum(reshape(w, -1)(slice(2, 4))), w), {{0, 0, 1}, {1, 0, 0}}));
  const auto h = 2 * w;
  const auto [dh, dw] = grad(sum(h * h), h, w);
  CHECK(holds(dh, eval(4 * w)));
  CHECK(holds(dw, eval(8 * w)));
}

TEST_CASE("an input that no gradient reaches gets zeros") {
  const Doubles x = {1, 2};
  const Doubles copy = x(ellipsis);
  CHECK(holds(grad(sum(copy), x, allow_unused), {0, 0}));
  CHECK(holds(grad(sum(floor(x) + astype<int>(x) + (x > 0)), x), {0, 0}));
  CHECK(holds(grad(sum(x(slice(0, 0))), x), {0, 0}));
  CHECK(holds(grad(sum(x * detach(x) + detach(x * x)), x), {1, 2}));
  CHECK(holds(grad(sum(detach(x)(slice(1, _))), x), {0, 0}));
  CHECK(grad(sum(x), Doubles()).shape() == Shape{0});
}

TEST_CASE("what has no gradient is refused by name") {
  const Doubles x = {1, 2};
  const Tensor<int> n = {1, 2};
  const Tensor<std::complex<double>> z = detach(x);
  CHECK_ERROR(ShapeError, grad(x * x, x), "grad", "scalar", "(2,)", "vjp");
  CHECK_ERROR(ShapeError, value_and_grad(x * x, x), "value_and_grad", "scalar");
  CHECK_ERROR(TypeError, grad(sum(x * n), x, n), "input 1", "integer", "int32");
  CHECK_ERROR(TypeError, grad(sum(abs(z)), z), "input 0", "complex");
  CHECK_ERROR(TypeError, grad(sum(n), x), "the loss", "integer");
  CHECK_ERROR(TypeError, grad(abs(prod(x * z)), x), "prod", "complex");
  CHECK_ERROR(ShapeError, grad(sum(x), broadcast_to(x, {2, 2})), "repeat");
  CHECK(holds(grad(sum(x * abs(z)), x), {1, 2}));
}

TEST_CASE("a zero cotangent stays zero") {
  const Doubles x = {-4, 0, 4};
  const Lazy<double> slope = grad(sum(where(x > 1, sqrt(x), 2 * x)), x);
  CHECK(holds(slope, {2, 2, 0.25}));
  CHECK(holds(grad(sum(slope), x), {0, 0, -1.0 / 32}));
  const Doubles origin = {0, 0};
  CHECK(holds(grad(norm(origin), origin), {0, 0}));
  CHECK(holds(grad(sum(log(masked(x, x <= 0))), x), {0, 0, 0.25}));

  const Doubles rows = {{1, 2}, {nan64, 3}, {4, 5}};
  const Doubles w = {{1, 0}, {0, 1}};
  const Tensor<bool> is_valid = {{true}, {false}, {true}};
  CHECK(holds(grad(sum(where(is_valid, matmul(rows, w), 0)), w), {{5, 5}, {7, 7}}));
  CHECK(holds(grad(sum(where(is_valid(_, 0), matmul(rows, w[0]), 0)), w), {{5, 7}, {0, 0}}));
  CHECK(holds(grad(sum(matmul(rows, w)), w), {{nan64, nan64}, {10, 10}}));
}

TEST_CASE("the second derivative is right where the cotangent is zero") {
  const Doubles x = {{1, 2}, {3, 4}};
  const Doubles w = zeros<double>({2, 2});
  CHECK(holds(grad(sum(grad(sum(square(matmul(x, w))), w)), w), {{48, 48}, {68, 68}}));
}

TEST_CASE("ties share evenly, and products may hold zeros") {
  const Doubles x = {{1, 1}, {1, 0}};
  CHECK(is_near(grad(max(x), x), {{1.0 / 3, 1.0 / 3}, {1.0 / 3, 0}}));
  CHECK(holds(grad(sum(min(x, 1)), x), {{0.5, 0.5}, {0, 1}}));
  CHECK(holds(grad(sum(maximum(x, 0)), x), {{1, 1}, {1, 0.5}}));
  const Doubles y = {{2, 0, 3}, {0, 5, 0}};
  CHECK(holds(grad(sum(prod(y, 1)), y), {{0, 6, 0}, {0, 0, 0}}));
  CHECK(holds(grad(sum(grad(sum(prod(y, 1)), y)), y), {{3, 5, 2}, {5, 0, 5}}));
  CHECK(holds(grad(sum(cumulative_prod(y, 1)), y), {{1, 8, 0}, {6, 0, 0}}));
}

TEST_CASE("a repeated index gathers twice, and only its last write counts") {
  const Doubles a = {10, 20};
  const Doubles v = {1, 2, 3};
  const Tensor<int> ids = {1, 1, -1};
  CHECK(holds(grad(sum(a(ids) * v), a), {0, 6}));
  const auto [set_a, set_v] = grad(sum(at(a, ids).set(v)), a, v);
  CHECK(holds(set_a, {1, 0}));
  CHECK(holds(set_v, {0, 0, 1}));
  CHECK(holds(grad(sum(at(a, ids).add(v)), v), {1, 1, 1}));
  CHECK_ERROR(IndexError, eval(grad(sum(a(ids + 1)), a)), "2");
  CHECK_ERROR(IndexError, eval(grad(sum(a(ids(slice(1)) + 1)), a)), "2");
}

TEST_CASE("a 16-bit gradient is added up in float") {
  const Tensor<float16> w = {float16(1)};
  CHECK(static_cast<float>(item(grad(sum(w * ones<float16>(4096)), w))) == 4096);
}

TEST_CASE("an op has derivatives only by the operands that it has") {
  const detail::NodeRef x = node_of(Lazy<double>(0.5));
  const detail::NodeRef operands[] = {x, x, x};
  for (const detail::OpInfo& info : detail::op_table) {
    for (std::size_t operand = 0; operand < detail::max_arity; ++operand) {
      if (!autodiff::has_derivative(info.op, operand)) continue;
      CHECK(std::cmp_less(operand, info.arity));
      CHECK(autodiff::derivative(info.op, operand, operands, x)->layout->size == 1);
    }
  }
}

TEST_CASE("gradients fuse") {
  const Tensor<float> x = noise({512, 1024});
  const Tensor<float> g = noise({512, 1024});
  const auto is_one_pass = [](const auto&... results) {
    const Explanation why = explain(results...);
    return why.kernels == 1 && why.temporary_bytes < 65536;
  };
  CHECK(is_one_pass(sum(tanh(x) * g), grad(sum(tanh(x) * g), x)));
  CHECK(is_one_pass(softmax(x, -1), vjp(softmax(x, -1), g, x)));
  CHECK(is_one_pass(grad(sum(square(x(slice(2, _)) - 2 * x(slice(1, -1)) + x(slice(_, -2)))), x)));
  CHECK(is_one_pass(grad(sum(square(sliding_window(x, {3, 3}))), x)));
  CHECK(is_one_pass(grad(sum(take_along_axis(x, zeros<int>({512, 1}), 1)), x)));

  // One pass computes each exp six times, so the compiler may store them instead.
  const Lazy<float> spread = grad(sum(exp(x(slice(_, _, 3), slice(1, _, 2)))), x);
  CHECK(explain(spread).temporary_bytes <= 171 * 512 * 4);
  const ForcedChoices by_the_rules([](const auto& graph, const auto& target) {
    return codegen::lower(graph, target, codegen::Chooser({}, [](const auto& choice) { return choice.value; }));
  });
  CHECK(is_one_pass(spread));
}

TEST_CASE("the gradient of a chain of stencils is tiled, and has the interpreter's bits") {
  const auto blur = [](const Lazy<float>& a) -> Lazy<float> {
    const auto rows = a(slice(_, -2)) + a(slice(1, -1)) + a(slice(2, _));
    return tanh(rows(_, slice(_, -2)) + rows(_, slice(1, -1)) + rows(_, slice(2, _)));
  };
  const Tensor<float> image = noise({211, 1301});
  const Lazy<float> blurred = blur(blur(image));
  const Lazy<float> slope = grad(sum(square(blurred)), image);
  CHECK(explain(blurred, slope).temporary_bytes == 0);
  const auto [compiled_value, compiled_slope] = eval(blurred, slope);
  set_backend(Backend::interpreter);
  CHECK(holds(blurred, compiled_value));
  CHECK(holds(slope, compiled_slope));
  set_backend(Backend::jit);
}

TEST_CASE("the gradient of attention stays in scratch, and has the interpreter's bits") {
  const auto results = [](int heads, int length) {
    const Tensor<float> x = noise({3, heads, length, 16});
    const Lazy<float> y = matmul(softmax(matmul(x[0], matrix_transpose(x[1])), -1), x[2]);
    std::vector<Lazy<float>> all = grad(sum(square(y)), std::vector{x[0], x[1], x[2]});
    all.push_back(y);
    return all;
  };
  CHECK(explain(results(32, 1024)).temporary_bytes < 1024 * 1024);
  const std::vector<Lazy<float>> small = results(3, 131);
  const std::vector<Tensor<float>> compiled = eval(small);
  set_backend(Backend::interpreter);
  for (std::size_t i = 0; i < small.size(); ++i) CHECK(holds(small[i], compiled[i]));
  set_backend(Backend::jit);
}

TEST_CASE("the gradient of all pairs stores nothing of their size") {
  const Tensor<float> position = noise({1024, 3});
  const Tensor<float> mass = noise(1024);
  const auto d = position(newaxis, _, _) - position(_, newaxis, _);
  const auto r2 = sum(d * d, -1) + 0.01;
  const auto pull = sum(d * (mass / (r2 * sqrt(r2)))(_, _, newaxis), 1);
  const auto [by_position, by_mass] = grad(sum(square(pull)), position, mass);
  const Explanation why = explain(pull, by_position, by_mass);
  CHECK(why.temporary_bytes + why.scratch_bytes < 1024 * 1024);
}

TEST_CASE("a new scalar, or taking the gradient again, compiles nothing") {
  const Tensor<float> x = noise({8, 8});
  const auto slope = [&](double scale) { return eval(grad(mean(exp(scale * matmul(x, x))), x)); };
  slope(0.5);
  const auto compiled = stats().compiled;
  CHECK(holds(slope(0), zeros<float>({8, 8})));
  slope(1);
  CHECK(stats().compiled == compiled);
}

TEST_CASE("a gradient can be a named function of open extents") {
  const auto slope = [](const auto& x, const auto& w) { return grad(mean(square(matmul(x, w))), w); };
  const Function f = compile(slope, spec<float>({-1, 4}), spec<float>({4, 3}));
  const Tensor<float> w = noise({4, 3});
  for (const int rows : {2, 37}) {
    const Tensor<float> x = noise({rows, 4});
    CHECK(is_near(f(x, w).as<float>(), eval(slope(x, w))));
  }
}

}  // namespace weft::testing

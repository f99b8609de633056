// The snippets of README.md and docs/guide.md, with checks of what they claim. tests/docs_test.cpp compares them.

#include <cstdint>
#include <exception>
#include <iostream>
#include <type_traits>
#include <vector>

#include <weft/weft.hpp>

#include "../check.hpp"
#include "pages.hpp"

using namespace weft;

namespace {

void readme_softmax() {
  Tensor<float> x = {{1, 2, 3}, {1, 1, 1}};
  auto e = exp(x - max(x, -1, keepdims));  // nothing runs yet
  Tensor p = e / sum(e, -1, keepdims);     // a softmax, compiled as one kernel

  check(p, {{0.09003057, 0.24472847, 0.66524096}, {1.0 / 3, 1.0 / 3, 1.0 / 3}});
  if (has_compiler()) check(explain(e / sum(e, -1, keepdims)).kernels == 1);
}

void readme_formulas() {
  Tensor<float> a = {5, 7}, b = {1, 2};
  auto d = a - b;       // a formula
  Tensor kept = a - b;  // values
  a = b;                // now d is [0, 0], and kept is still [4, 5]

  check(d, {0, 0});
  check(kept, {4, 5});
}

void tensors() {
  Tensor<float> a = {{1, 2, 3}, {4, 5, 6}};  // braces hold values, never a shape
  Tensor z = zeros<int>({2, 3});
  Tensor ramp = linspace<float>(0, 1, 5);
  a(1, -1) = 60;                                // one element, bounds-checked
  std::cout << a.shape() << "\n" << a << "\n";  // as NumPy prints them

  check(a, {{1, 2, 3}, {4, 5, 60}});
  check(z, {{0, 0, 0}, {0, 0, 0}});
  check(ramp, {0, 0.25, 0.5, 0.75, 1});

  std::vector<float> samples = {1, 2, 3, 4};
  Tensor copy = from_values(samples, {2, 2});
  View borrowed = wrap(samples, {2, 2});
  borrowed *= 10;  // samples is now 10, 20, 30, 40

  check(copy, {{1, 2}, {3, 4}});
  check(samples == std::vector<float>{10, 20, 30, 40});
}

void expressions() {
  Tensor<float> a = {{1, 2, 3}, {4, 5, 6}}, b = {10, 20, 30};
  Tensor c = 2 * a + b;           // b is broadcast; c is a Tensor<float>
  c = where(c > 20, c, 0);        // the same shape, so in place
  c += 0.5;                       // a scalar keeps the tensor's dtype
  Tensor n = astype<int>(c / 2);  // float to integer is always explicit
  float total = item(sum(c));

  static_assert(std::is_same_v<decltype(c), Tensor<float>>);
  check(c, {{0.5, 24.5, 36.5}, {0.5, 30.5, 42.5}});
  check(n, {{0, 12, 18}, {0, 15, 21}});
  check(total == 135);
}

Lazy<float> polynomial(View<const float> x, const std::vector<float>& coefficients) {
  Lazy<float> y = 0;
  for (float coefficient : coefficients) y = y * x + coefficient;
  return y;  // one kernel, when the caller evaluates it
}

void functions() {
  const Lazy y = polynomial(Tensor<float>{0, 1, 2}, {1, 2, 3});
  check(y, {3, 6, 11});
  if (has_compiler()) check(explain(y).kernels == 1);
}

void views() {
  Tensor m = reshape(arange<int>(12), {3, 4});
  View column = m(_, 1);                   // m[:, 1]
  View corner = m(slice(1, _), slice(2));  // m[1:, :2]
  View reversed = m(slice(_, _, -1));      // m[::-1]
  m[0] = 0;                                // fills the first row
  column += 100;                           // writes to m
  corner(ellipsis, 0) = -1;                // corner[..., 0] = -1

  check(reversed, {{-1, 109, 10, 11}, {-1, 105, 6, 7}, {0, 100, 0, 0}});

  Tensor<float> v = {1, 2, 3};
  auto products = v(_, newaxis) * v;
  Tensor last_row = products[-1];  // computes three products, not nine

  check(last_row, {3, 6, 9});
}

void reductions() {
  Tensor<float> x = {{1, 2, 3}, {5, 6, 7}};
  Tensor totals = sum(x, 0);                        // [6, 8, 10]
  Tensor centred = x - mean(x, -1, keepdims);       // [[-1, 0, 1], [-1, 0, 1]]
  Tensor spread = stddev(x, 1, Correction{1});      // [1, 1]
  std::int64_t position = item(argmax(x, {0, 1}));  // 5

  check(totals, {6, 8, 10});
  check(centred, {{-1, 0, 1}, {-1, 0, 1}});
  check(spread, {1, 1});
  check(position == 5);

  Tensor<float> points = {{0, 1}, {9, 9}, {1, 0}}, centres = {{0, 0}, {10, 10}};
  auto d = points(_, newaxis) - centres;
  Tensor nearest = argmin(sum(d * d, -1), 1);  // [0, 1, 0]

  check(nearest, {0, 1, 0});
  if (has_compiler()) check(explain(argmin(sum(d * d, -1), 1)).temporary_bytes == 0);
}

void several_results() {
  Tensor<float> x = {{1, 8}, {5, 2}};
  auto [low, high] = eval(min(x, 0), max(x, 0));  // one pass over x

  check(low, {1, 2});
  check(high, {5, 8});
  if (has_compiler()) check(explain(min(x, 0), max(x, 0)).kernels == 1);

  Tensor<float> position = {0, 0}, velocity = {1, 2};
  auto next_velocity = 0.5 * velocity - position;
  assign(into(position, velocity), position + next_velocity, next_velocity);

  check(position, {0.5, 1});
  check(velocity, {0.5, 1});
}

void overlap() {
  Tensor<int> a = {1, 2, 3, 4};
  a(slice(1, _)) = a(slice(_, -1));  // [1, 1, 2, 3]
  Tensor<int> m = {{1, 2}, {3, 4}};
  m += transpose(m);  // [[2, 5], [5, 8]]

  check(a, {1, 1, 2, 3});
  check(m, {{2, 5}, {5, 8}});
}

void explanations() {
  Tensor x = ones<float>({512, 1000});
  Explanation why = explain(x - mean(x, -1, keepdims));
  std::cout << why;  // also why.llvm_ir() and why.assembly()
  bool is_fused = why.kernels == 1 && why.temporary_bytes == 0;

  check(is_fused);
}

void settings() {
  const Backend before = backend();
  const std::int64_t interpreted = stats().interpreted;

  set_num_threads(2);
  set_backend(Backend::interpreter);  // the same bits, with no compiler involved
  Tensor y = sqrt(arange<double>(4));
  std::cout << stats().compiled << " compiled, " << stats().interpreted << " interpreted\n";

  check(num_threads() == 2);
  check(stats().interpreted == interpreted + 1);
  set_backend(before);
  check(array_equal(y, sqrt(arange<double>(4))));
}

}  // namespace

int main() try {
  readme_softmax();
  readme_formulas();
  tensors();
  expressions();
  functions();
  views();
  reductions();
  several_results();
  overlap();
  operations_page();
  networks_page();
  loops_page();
  data_page();
  gradients_page();
  if (has_compiler()) explanations();
  settings();
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "guide: " << error.what() << "\n";
  return 1;
}

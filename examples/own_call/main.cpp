// Adds an operation of one's own: a Call with two results and a gradient. And applies ordinary C++ to each element.

#include <cmath>
#include <iostream>

#include <weft/call.hpp>
#include <weft/weft.hpp>

using namespace weft;

namespace {

// Fits a line to each row, by least squares against 0, 1, 2 and so on. The results are its slope and the residuals.

void fit_shapes(CallInputs inputs, std::span<CallArray> results) {
  if (inputs[0].dtype != DType::Float64) throw TypeError("fit_line: the rows must be float64");
  if (inputs[0].size < 2) throw ShapeError("fit_line: a row needs two elements");
  results[0] = {.dtype = DType::Float64};
  results[1] = {.dtype = DType::Float64, .shape = inputs[0].shape};
}

void fit_one_row(CallInputs inputs, CallResults results) {
  const std::span y = inputs[0].as<const double>();
  const auto count = static_cast<double>(y.size());
  const auto centred = [&](std::size_t i) { return static_cast<double>(i) - (count - 1) / 2; };
  double level = 0, slope = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    level += y[i] / count;
    slope += y[i] * centred(i) * 12 / (count * (count * count - 1));
  }
  results[0].as<double>()[0] = slope;
  for (std::size_t i = 0; double& residual : results[1].as<double>()) {
    residual = y[i] - level - slope * centred(i);
    ++i;
  }
}

AnyLazy fit_gradient(const CallGradient& wanted);

const Call fit_line({.name = "example.fit_line",
                     .ranks = {1},
                     .result_count = 2,
                     .shapes = fit_shapes,
                     .cpu = fit_one_row,
                     .gradient = fit_gradient});

AnyLazy fit_gradient(const CallGradient& wanted) {
  if (wanted.result == 1) return fit_line({wanted.cotangent})[1];  // Taking residuals is its own transpose.
  const auto count = static_cast<double>(wanted.inputs[0].shape(-1));
  const auto centred = arange(count) - (count - 1) / 2;
  return wanted.cotangent(ellipsis, newaxis) * centred * 12 / (count * (count * count - 1));
}

}  // namespace

int main() {
  const Tensor<double> y = {{1, 3, 5}, {0, 3, 0}};
  const std::vector<AnyLazy> fit = fit_line({y});
  const auto [slopes, residuals] = eval(fit[0].as<double>(), fit[1].as<double>());  // One run of the body.
  const Tensor pull = grad(sum(fit[0].as<double>()) + sum(square(fit[1].as<double>())), y);
  std::cout << slopes << '\n' << residuals << '\n' << pull << '\n';

  const auto zeta = vectorize([](double v) { return std::riemann_zeta(v); });
  const Tensor sums = zeta(y + 2);
  std::cout << sums << '\n';

  const bool is_right = allclose(slopes, Tensor<double>{2, 0}) && allclose(residuals[1], Tensor<double>{-1, 2, -1}) &&
                        allclose(pull, Tensor<double>{{-0.5, 0, 0.5}, {-2.5, 4, -1.5}}) &&
                        allclose(sums[1], Tensor<double>{1.644934, 1.036928, 1.644934});
  return is_right ? 0 : 1;
}

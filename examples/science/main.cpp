// The snippets of docs/guide/science.md.

#include <cmath>
#include <complex>
#include <filesystem>
#include <iostream>
#include <numbers>

#include <unistd.h>

#include <weft/fft.hpp>
#include <weft/linalg.hpp>

#include "../check.hpp"

using namespace weft;

namespace {

void tables(const std::filesystem::path& path) {
  Tensor<double> time = {0, 1, 2, 3}, level = {1, 3, NAN, 7};
  save_csv(path, {{"time", time}, {"level", level}});

  Tensor table = load_csv(path);      // (4, 2)
  auto columns = load_columns(path);  // an AnyTensor for each name
  Tensor<double> known = columns.at("level");

  check(table.shape() == Shape{4, 2} && table(3, 1) == 7 && std::isnan(known(2)));
}

void statistics() {
  Tensor<double> x = {{1, 2, 3, 4, 5}, {2, 4, NAN, 8, 10}};
  Tensor quartiles = quantile(x[0], {0.25, 0.75});  // [2, 4]
  Tensor typical = nanmean(x, 1);                   // [3, 6]
  Tensor between = interp(2.5, x[0], x[0] * 10);    // 25
  Tensor slopes = gradient(square(x[0]), x[0]);     // [3, 4, 6, 8, 9]
  Tensor area = trapezoid(x[0], 0.5);               // 6

  check(quartiles, {2, 4});
  check(typical, {3, 6});
  check(slopes, {3, 4, 6, 8, 9});
  check(between() == 25 && area() == 6 && item(interp(2.5, {0, 5}, {0, 50})) == 25);
}

void chances() {
  Generator rng(1);
  Tensor counts = rng.poisson({100'000}, 4.0);
  Tensor again = rng.choice(counts, {200, 1000});                 // 200 resamples
  Tensor interval = percentile(mean(again, 1), {2.5, 97.5});      // about [3.9, 4.1]
  Tensor tail = 0.5 * erfc(Tensor<double>{1, 7} / std::sqrt(2));  // [0.159, 1.28e-12]

  check(interval(0) > 3.8 && interval(0) < 4 && interval(1) > 4 && interval(1) < 4.2);
  check(std::abs(tail(1) / 1.2798125e-12 - 1) < 1e-6);
}

void systems() {
  Tensor<double> a = {{4, 1}, {1, 3}}, b = {6, 7};
  Tensor x = linalg::solve(a, b);                  // [1, 2]
  auto [values, vectors] = eval(linalg::eigh(a));  // one decomposition, two tensors

  Tensor many = a + arange(1000.0)(_, newaxis, newaxis) * eye(2);  // (1000, 2, 2)
  Tensor volumes = linalg::det(many);                              // (1000,)

  Tensor t = linspace(0, 1, 50);
  Tensor line = linalg::lstsq(column_stack({t, ones({50})}), 3 * t + 2).solution;  // [3, 2]

  check(x, {1, 2});
  check(matmul(vectors * values, transpose(vectors)), a);
  check(volumes(slice(2)), {11, 19});
  check(line, {3, 2});
}

void spectra() {
  Tensor t = arange(1000) / 1000.0;  // a second, at 1 kHz
  Tensor signal = sin(2 * std::numbers::pi * 50 * t) + 0.1 * sin(2 * std::numbers::pi * 400 * t);
  Tensor spectrum = fft::rfft(signal);
  Tensor hertz = fft::rfftfreq(1000, 0.001);
  double loudest = hertz(item(argmax(abs(spectrum))));  // 50
  Tensor smooth = fft::irfft(where(hertz < 100, spectrum, 0), Length{1000});

  check(loudest == 50 && std::abs(smooth(5) - 1) < 1e-12);
}

}  // namespace

int main() {
  const auto path = std::filesystem::temp_directory_path() / ("weft-science-" + std::to_string(getpid()) + ".csv");
  tables(path);
  std::filesystem::remove(path);
  statistics();
  chances();
  systems();
  spectra();
  std::cout << failures << " checks failed\n";
  return failures != 0;
}

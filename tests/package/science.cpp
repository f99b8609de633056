// Uses the two libraries that are linked on request, and says how their expressions ran.

#include <cmath>
#include <iostream>

#include <weft/fft.hpp>
#include <weft/linalg.hpp>

int main() {
  const weft::Tensor<double> a = {{4, 1}, {1, 3}}, b = {6, 7};
  const double energy = item(sum(square(abs(weft::fft::fft(weft::linalg::solve(a, b))))));
  const double largest = item(max(weft::linalg::svdvals(a)));
  const bool is_right = std::abs(energy - 10) < 1e-12 && std::abs(largest - (7 + std::sqrt(5)) / 2) < 1e-12;
  std::cout << (!is_right ? "wrong" : weft::stats().compiled > 0 ? "compiled" : "interpreted") << '\n';
}

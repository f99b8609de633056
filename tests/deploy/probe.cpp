// A small program to record and deploy. It checks its own results, and says how they were computed.

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <vector>

#include <weft/weft.hpp>

namespace {

using namespace weft;

bool adds_one() {
  const Tensor<float> x = {1, 2};
  const Tensor y = x + 1;
  return y(0) == 2 && y(1) == 3;
}

/// Long enough for the widest vectors, with a call to SLEEF and a fused multiply-add.
bool sums_waves(std::int64_t rows) {
  constexpr std::int64_t columns = 100;
  std::vector<float> values(rows * columns);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 37) / 8;
  const auto x = wrap(values.data(), {rows, columns});
  const Tensor sums = sum(fma(sin(x), x, exp(-x)), 1);
  for (std::int64_t row = 0; row < rows; ++row) {
    double expected = 0;
    for (std::int64_t column = 0; column < columns; ++column) {
      const double value = values[row * columns + column];
      expected += std::sin(value) * value + std::exp(-value);
    }
    if (std::abs(sums(row) - expected) > 1e-3) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  if (!adds_one() || !sums_waves(argc > 1 ? std::atoi(argv[1]) : 8)) {
    std::cout << "a wrong result\n";
    return 2;
  }
  std::cout << "right: " << stats().precompiled << " precompiled, " << stats().interpreted << " interpreted\n";
} catch (const std::exception& error) {
  std::cout << "error: " << error.what() << "\n";
  return 1;
}

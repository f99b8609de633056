// Times the first evaluation of a process, on a small input. It is linked twice: with the JIT, and with precompiled
// kernels and the runtime alone. Prints the seconds, and the plans that were compiled, loaded and found precompiled.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

int main(int argc, char** argv) {
  using namespace weft;
  const std::string_view name = argc == 2 ? argv[1] : "";
  if (name != "triad" && name != "softmax") {
    std::fputs("usage: weft-first-call triad|softmax\n", stderr);
    return 2;
  }
  // Plain vectors, because filling a tensor would be an evaluation.
  constexpr std::int64_t rows = 16, columns = 64;
  const std::vector<float> first(rows * columns, 1), second(rows * columns, 2), third(rows * columns, 3);
  std::vector<float> result(rows * columns);
  const Shape shape = {rows, columns};
  const View a = wrap(first.data(), shape), b = wrap(second.data(), shape), c = wrap(third.data(), shape);
  const View out = wrap(result.data(), shape);

  const auto start = std::chrono::steady_clock::now();
  if (name == "triad") {
    out.view() = 2 * a + b * c;
  } else {
    const auto e = exp(a - max(a, -1, keepdims));
    out.view() = e / sum(e, -1, keepdims);
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  if (std::ranges::count(result, name == "triad" ? 8.0f : 1.0f / columns) != rows * columns) {
    std::fputs("the result is wrong\n", stderr);
    return 1;
  }
  const Stats counts = stats();
  fmt::print("{} {} {} {}\n", seconds.count(), counts.compiled, counts.loaded, counts.precompiled);
}

// The principal components of a table's columns, and a least-squares fit of one column to the first few of them.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <weft/linalg.hpp>

#include "../common/command_line.hpp"

namespace {

using namespace weft;

void analyse(const std::string& path, const std::string& target, std::int64_t wanted, const std::string& output) {
  std::vector<std::string> names = list_columns(path);
  std::erase(names, target);
  names.push_back(target);
  const Tensor table = load_csv(path, {.columns = names});
  const Tensor complete = table(all(isfinite(table), 1));
  const View<const double> x = complete(_, slice(-1)), y = complete(_, -1);
  const std::int64_t count = std::min(wanted, x.shape(1));
  if (x.shape(1) == 0 || x.shape(0) <= count)
    throw Error("the table needs another column, and more complete rows than components");

  const Tensor spread = stddev(x, 0, Correction{1});
  const Tensor standard = (x - mean(x, 0)) / where(spread > 0, spread, 1);
  const auto [u, s, vh] = eval(linalg::svd(standard, linalg::reduced));
  const Tensor shares = square(s) / sum(square(s));
  // A direction's sign is free. Its largest weight is made positive.
  const auto first = vh(slice(count));
  const Tensor directions = first * sign(take_along_axis(first, argmax(abs(first), 1, keepdims), 1));
  const Tensor scores = matmul(standard, transpose(directions));

  const auto design = column_stack({ones({x.shape(0)}), scores});
  const auto fit = eval(linalg::lstsq(design, y));
  const double explained = 1 - fit.residuals(0) / item(sum(square(y - mean(y))));

  fmt::print("{} complete rows of {}\n", x.shape(0), table.shape(0));
  for (std::int64_t k = 0; k < count; ++k) {
    fmt::print("component {}: {:.2f}% of the variance, led by {}; coefficient {:.6g}\n", k + 1, 100 * shares(k),
               names[static_cast<std::size_t>(item(argmax(directions[k])))], fit.solution(k + 1));
  }
  fmt::print("{} = {:.6g} + those, with R^2 = {:.6f}\n", target, fit.solution(0), explained);
  if (output.empty()) return;
  std::vector<std::string> headings;
  while (std::ssize(headings) < count) headings.push_back(fmt::format("component {}", headings.size() + 1));
  headings.push_back(target + ", fitted");
  save_csv(output, column_stack({scores, matmul(design, fit.solution)}), headings);
}

}  // namespace

int main(int argc, char** argv) try {
  const examples::CommandLine line(std::span(argv, argc).subspan(1), {"--count"});
  if (!line.is_understood || line.arguments.size() < 2 || line.arguments.size() > 3) {
    std::fputs("usage: components [--count 3] TABLE.csv COLUMN [SCORES.csv]\n", stderr);
    return 2;
  }
  analyse(line.arguments[0], line.arguments[1], line.count("--count", 3),
          line.arguments.size() == 3 ? line.arguments[2] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "components: %s\n", error.what());
  return 1;
}

// Runs the named workloads in weft, or all of them, once each. The build records them with it, and deployment.py fills
// and reads a disk cache. Prints a line for each: its name, the digest of its results, and the plans that it compiled
// and loaded.

#include <algorithm>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <weft/settings.hpp>

#include "benchmarks/problems.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string_view> names(argv + 1, argv + argc);
  const auto library = bench::make_weft();
  for (const bench::Workload& workload : bench::workloads()) {
    if (!names.empty() && std::ranges::find(names, workload.name) == names.end()) continue;
    const bench::Problem problem = workload.make();
    const bench::Kernel kernel = problem.prepare(*library);
    const weft::Stats before = weft::stats();
    kernel.run();
    const weft::Stats after = weft::stats();
    fmt::print("{} {} {} {}\n", workload.name, problem.digest(), after.compiled - before.compiled,
               after.loaded - before.loaded);
  }
}

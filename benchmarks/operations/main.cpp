// weft's side of the comparison with NumPy, which against_numpy.py drives. It first prints the number of threads. Each
// line of input is "OPERATION SECONDS OPERAND.npy...", and the answer is "ok RESULTS MEDIAN_SECONDS" or "error
// MESSAGE". The results of the first call are saved as 0.npy, 1.npy and so on.

#include <algorithm>
#include <chrono>
#include <exception>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <weft/io.hpp>
#include <weft/settings.hpp>

#include "benchmarks/operations/table.hpp"

namespace bench {
namespace {

/// Calls it for that long, and at least three times, as against_numpy.py calls NumPy.
double median_seconds(Operation operation, const Operands& operands, double budget) {
  std::vector<double> times;
  for (double spent = 0; spent < budget || times.size() < 3; spent += times.back()) {
    const auto start = std::chrono::steady_clock::now();
    operation(operands);
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

std::string answer(const std::string& request) {
  std::istringstream words(request);
  std::string name, file;
  double budget = 0;
  words >> name >> budget;
  if (!operations().contains(name)) throw std::runtime_error("table.cpp has no such operation");
  const Operation operation = operations().at(name);
  Operands operands;
  for (std::size_t i = 0; words >> file; ++i) operands.at(i) = weft::load(file);

  std::size_t count = 0;
  for (const weft::AnyTensor& output : operation(operands)) weft::save(fmt::format("{}.npy", count++), output);
  return fmt::format("ok {} {}", count, budget > 0 ? median_seconds(operation, operands, budget) : 0);
}

}  // namespace
}  // namespace bench

int main() {
  std::cout << weft::num_threads() << std::endl;
  for (std::string request; std::getline(std::cin, request);) {
    try {
      std::cout << bench::answer(request) << std::endl;
    } catch (const std::exception& error) {
      std::cout << "error " << error.what() << std::endl;
    }
  }
}

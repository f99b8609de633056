#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "benchmarks/library.hpp"

namespace bench {

/// A workload with its data, and the answer that a plain loop gives in double precision.
struct Problem {
  /// Hands the buffers to a library.
  std::function<Kernel(const Library&)> prepare;
  /// Spoils the outputs, runs the kernel and compares. Returns the first fault, or an empty string.
  std::function<std::string(const Kernel&)> check;
  /// A hash of the bits of the outputs, small enough for a double to hold.
  std::function<std::uint64_t()> digest;
  /// The size of the largest input.
  std::int64_t input_bytes;
};

struct Workload {
  const char* name;
  Problem (*make)();
};

std::vector<Workload> workloads();

}  // namespace bench

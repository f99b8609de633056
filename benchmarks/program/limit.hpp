#pragma once

#include <cstdint>
#include <string>

#include <weft/device.hpp>

#include "benchmarks/registry.hpp"

namespace bench {

/// What a copy of 512 MiB reads and writes. It is measured once.
double copy_bytes_per_second(weft::Device device);

/// The least time that this machine could take, on all its threads.
struct Limit {
  double flops = 0;
  double seconds = 0;
  std::string bound;  ///< What sets it: "arithmetic", "call overhead", or the level of memory.
};

/// `bytes` are those of the inputs and results, so temporaries earn nothing. The arithmetic is what the profiler counts
/// in weft's own kernels.
Limit limit_of(const Call& call, double measured_seconds, std::int64_t bytes, bool is_double);

}  // namespace bench

#include "runtime/profile/gpu_limits.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <weft/error.hpp>

#include "core/devices/gpu.hpp"
#include "core/process/lifetime.hpp"
#include "runtime/profile/session.hpp"

namespace weft::profile {
namespace {

using runtime::gpu::Gpu;

/// The least time of a copy, with the wait for it.
double nanoseconds_to_copy(const Gpu& gpu, runtime::gpu::Address first, std::size_t bytes) {
  double least = INFINITY;
  for (int trial = 0; trial < 4; ++trial) {
    const std::int64_t start = now();
    gpu.copy(first + bytes, first, bytes);
    gpu.synchronize();
    least = std::min(least, static_cast<double>(now() - start));
  }
  return least;
}

/// Several times the largest cache, where there is room.
double copy_rate(Gpu& gpu, std::size_t bytes = std::size_t{256} << 20) try {
  const runtime::gpu::Buffer memory(gpu, 2 * bytes);
  return 2 * static_cast<double>(bytes) / nanoseconds_to_copy(gpu, memory.address(), bytes);
} catch (const DeviceError&) {
  if (bytes <= std::size_t{1} << 20) throw;
  return copy_rate(gpu, bytes / 4);
}

MachineLimits measure(Gpu& gpu) {
  using namespace runtime::gpu;
  const int capability = 10 * gpu.attribute(capability_major) + gpu.attribute(capability_minor);
  const double lanes = capability <= 80 ? 64 : 128;
  const double rate = copy_rate(gpu);
  MachineLimits limits;
  limits.levels = {{"GPU", 0, rate, rate}};
  limits.gigaops = limits.threaded_gigaops =
      1e-6 * gpu.attribute(clock_kilohertz) * gpu.attribute(multiprocessor_count) * lanes;
  limits.gigaflops = limits.threaded_gigaflops = 2 * limits.gigaops;
  limits.call_seconds = 1e-9 * nanoseconds_to_copy(gpu, Buffer(gpu, 2).address(), 1);
  return limits;
}

}  // namespace

MachineLimits gpu_limits(Device device) {
  auto& known = runtime::immortal<std::map<int, MachineLimits>>();
  {
    const auto held = lock(runtime::Lock::Devices);
    if (const auto found = known.find(device.index()); found != known.end()) return found->second;
  }
  const MachineLimits limits = measure(Gpu::of(device));
  const auto held = lock(runtime::Lock::Devices);
  return known.emplace(device.index(), limits).first->second;
}

}  // namespace weft::profile

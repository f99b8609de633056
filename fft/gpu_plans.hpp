#pragma once

// Plans of cuFFT. The only file that calls it is gpu_plans.cpp.

#include <cstddef>
#include <cstdint>
#include <list>

#include "core/devices/gpu.hpp"
#include "fft/cufft.hpp"

namespace weft::fft {

/// Transforms along one axis. Strides and distances count the elements of their array.
struct GpuBatch {
  cufft::Type type;
  std::int64_t length, count;
  std::int64_t stride;                           ///< From one sample to the next.
  std::int64_t input_distance, output_distance;  ///< From one transform to the next.

  friend bool operator==(const GpuBatch&, const GpuBatch&) = default;
};

/// Borrows a plan from a cache of those used last, since only one thread at a time may use one.
class GpuPlan {
 public:
  /// Expects the GPU to be current. Throws DeviceError if cuFFT is missing, or cannot plan it.
  GpuPlan(runtime::gpu::Gpu& gpu, const GpuBatch& batch);
  GpuPlan(const GpuPlan&) = delete;
  GpuPlan& operator=(const GpuPlan&) = delete;
  ~GpuPlan();

  /// Both addresses are aligned as a complex number is. A transform to real numbers overwrites its input.
  void queue(runtime::gpu::Address input, runtime::gpu::Address output, cufft::Sign sign) const;

  struct Entry {
    runtime::gpu::Gpu* gpu = nullptr;
    GpuBatch batch{};
    int handle = 0;
    std::size_t workspace_bytes = 0;
  };

 private:
  std::list<Entry> borrowed_;  ///< One, in a list so that giving it back takes no memory.
};

}  // namespace weft::fft

#pragma once

// Where elements live. An expression runs where its operands do.

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>  // Declares std::hash.
#include <vector>

namespace weft {

class Device;

namespace detail {
Device group_device(int index);
}  // namespace detail

/// The CPU, an NVIDIA GPU, or a group of processes from <weft/mpi.hpp>. Naming a GPU does not need it to exist.
class Device {
 public:
  /// The CPU.
  constexpr Device() = default;
  static constexpr Device cpu() { return {}; }
  /// By the driver's numbers. Throws DeviceError for one below 0 or above 63.
  static Device cuda(int index = 0);

  [[nodiscard]] constexpr bool is_cpu() const { return number_ == 0; }
  [[nodiscard]] constexpr bool is_cuda() const { return !is_cpu() && !is_group(); }
  [[nodiscard]] constexpr bool is_group() const { return number_ >= first_group; }
  /// Among the devices of its kind.
  [[nodiscard]] constexpr int index() const { return number_ - (is_group() ? first_group : is_cuda() ? 1 : 0); }
  [[nodiscard]] constexpr std::size_t hash() const { return number_; }

  friend constexpr bool operator==(Device, Device) = default;

 private:
  friend Device detail::group_device(int index);
  static constexpr int first_group = 128;

  unsigned char number_ = 0;
};

/// The axis along which a group of processes shares a tensor out. With `mpi::replicated`, each holds all of it.
struct SplitAxis {
  static constexpr std::int64_t none = INT64_MIN;

  [[nodiscard]] constexpr bool is_replicated() const { return axis == none; }
  friend constexpr bool operator==(SplitAxis, SplitAxis) = default;

  std::int64_t axis = 0;
};

/// As "cpu", "cuda:0" or "mpi:0".
std::string to_string(Device device);
std::ostream& operator<<(std::ostream& out, Device device);

/// The CPU, and then each GPU that weft can use.
[[nodiscard]] std::vector<Device> devices();

/// Waits for the work that has been started, on one device or on all. Throws DeviceError if any of it failed.
void synchronize(Device device);
void synchronize();

/// Gives back to the driver the memory that weft keeps for reuse: the GPUs' own, and pinned memory on the host.
void release_device_memory();

/// What a GPU may do for speed, at some cost to the results.
struct GpuOptions {
  /// WEFT_TF32: products of floats may round their factors to 11 bits, and run on tensor cores.
  bool tf32 = false;
  /// WEFT_ATOMIC_SUMS: `x(ids) += y` of floats may add in an order that changes from run to run.
  bool atomic_sums = false;
  /// WEFT_GPU_LIBRARIES: large products go to cuBLASLt where it is installed, and so their bits depend on that.
  /// Solvers and transforms run through cuSOLVER and cuFFT.
  bool libraries = false;

  friend bool operator==(GpuOptions, GpuOptions) = default;
};

/// For the whole process, as the other settings are. Each variable is 0 or 1.
[[nodiscard]] GpuOptions gpu_options();
void set_gpu_options(GpuOptions options);

}  // namespace weft

template <>
struct std::hash<weft::Device> {
  std::size_t operator()(weft::Device device) const { return device.hash(); }
};

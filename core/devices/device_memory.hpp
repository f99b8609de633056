#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <weft/device.hpp>

namespace weft::runtime {

/// Whether any GPU or group has been opened. Until then, nothing needs to ask where an operand is.
extern constinit std::atomic<bool> has_opened_device;
inline bool has_other_devices() { return has_opened_device.load(std::memory_order_relaxed); }

/// The memory of a GPU. Storage knows one through this alone.
class DeviceMemory {
 public:
  /// No bytes are the address 0.
  [[nodiscard]] virtual std::uint64_t allocate(std::size_t bytes) = 0;
  virtual void free(std::uint64_t address, std::size_t bytes) noexcept = 0;
  virtual void clear(std::uint64_t to, std::size_t bytes) const = 0;
  /// The ranges must not overlap.
  virtual void copy(std::uint64_t to, std::uint64_t from, std::size_t bytes) const = 0;
  /// Returns as soon as `from` may change.
  virtual void upload(std::uint64_t to, const void* from, std::size_t bytes) = 0;
  /// Returns when the bytes have arrived.
  virtual void download(void* to, std::uint64_t from, std::size_t bytes) = 0;

 protected:
  ~DeviceMemory() = default;
};

/// Opens the device at the first call. Throws DeviceError, which says why, if it cannot be used.
[[nodiscard]] DeviceMemory& memory_of(Device device);

}  // namespace weft::runtime

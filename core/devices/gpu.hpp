#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <set>

#include <weft/device.hpp>

#include "core/devices/device_memory.hpp"
#include "core/devices/driver.hpp"
#include "core/process/target.hpp"

namespace weft::runtime::gpu {

inline constexpr int most_gpus = 64;

/// See staging.hpp.
struct PinnedBlock {
  std::size_t bytes;
  std::byte* data = nullptr;
  Handle event = nullptr;  ///< Follows the last work that uses it.
};

/// One GPU, with one stream on which all threads queue their work. So memory may be reused as soon as the last work on
/// it is queued. The stream also keeps its order with CUDA's default stream, and the context is the one that other
/// libraries share.
class Gpu final : public DeviceMemory {
 public:
  /// Opens it at the first call. Throws DeviceError, which says why, if it cannot be used.
  static Gpu& of(Device device);
  /// Null unless it is open.
  static Gpu* if_open(Device device);

  /// Makes the GPU's context the thread's for a while, and then puts back the caller's. Within another for the same
  /// GPU, it makes no call to the driver.
  class Current {
   public:
    explicit Current(const Gpu& gpu);
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current();
    const Driver* operator->() const { return &driver_; }

   private:
    const Driver& driver_;
    const Gpu* outer_;
  };

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Target target(GpuOptions options) const;
  [[nodiscard]] Handle stream() const { return stream_; }
  [[nodiscard]] int attribute(Attribute which) const;
  void synchronize() const;

  [[nodiscard]] Address allocate(std::size_t bytes) override;
  void free(Address address, std::size_t bytes) noexcept override;
  void clear(Address to, std::size_t bytes) const override;
  void copy(Address to, Address from, std::size_t bytes) const override;
  void upload(Address to, const void* from, std::size_t bytes) override;
  void download(void* to, Address from, std::size_t bytes) override;

  void release_pool();
  /// The status of a call to the driver, which is made again after releasing the pool if memory was short.
  [[nodiscard]] int with_room(const std::function<int()>& call);
  /// Pinned blocks that are free for reuse, the oldest first. Needs Lock::Devices.
  std::list<PinnedBlock>& spare_pinned() { return spare_pinned_; }

 private:
  explicit Gpu(Device device);

  Device device_;
  int handle_;
  Target target_;
  Handle context_ = nullptr;
  Handle stream_ = nullptr;
  std::multimap<std::size_t, Address> pool_;  ///< By size. Needs Lock::Devices.
  /// Blocks in use for which there was only room at their exact size. They return to the pool as of size 0, which
  /// nothing asks for. Needs Lock::Devices.
  std::set<Address> exact_;
  std::list<PinnedBlock> spare_pinned_;
};

/// Owns a block of a GPU's memory.
class Buffer {
 public:
  Buffer(Gpu& gpu, std::size_t bytes) : gpu_(gpu), bytes_(bytes), address_(gpu.allocate(bytes)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { gpu_.free(address_, bytes_); }

  [[nodiscard]] Address address() const { return address_; }

 private:
  Gpu& gpu_;
  std::size_t bytes_;
  Address address_;
};

}  // namespace weft::runtime::gpu

#include "core/devices/gpu.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <new>
#include <ostream>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"

namespace weft {
namespace runtime::gpu {
namespace {

constinit std::array<std::atomic<Gpu*>, most_gpus> open_gpus{};
/// The GPU of this thread's innermost Gpu::Current.
thread_local const Gpu* current_gpu = nullptr;

int count_gpus() {
  int count = 0;
  check(driver().count_devices(&count), "count the GPUs");
  return std::min(count, most_gpus);
}

int handle_of(Device device) {
  if (const int count = count_gpus(); device.index() >= count)
    throw DeviceError(fmt::format("this machine has {} GPU{}", count, count == 1 ? "" : "s"));
  int handle = 0;
  check(driver().get_device(&handle, device.index()), "find the GPU");
  return handle;
}

int attribute_of(int handle, Attribute which) {
  int value = 0;
  check(driver().get_attribute(&value, which, handle), "ask about the GPU");
  return value;
}

/// The driver compiles the PTX of any earlier GPU.
Target target_of(int handle) {
  const int capability = 10 * attribute_of(handle, capability_major) + attribute_of(handle, capability_minor);
  if (capability < 75) {
    throw DeviceError(fmt::format("the GPU has compute capability {}.{}, and weft needs 7.5 or later", capability / 10,
                                  capability % 10));
  }
  return {.isa = capability >= 90   ? Target::Isa::Sm90
                 : capability >= 80 ? Target::Isa::Sm80
                                    : Target::Isa::Sm75,
          .cores = attribute_of(handle, multiprocessor_count),
          .l2_bytes = attribute_of(handle, l2_cache_bytes),
          .shared_bytes = attribute_of(handle, most_shared_bytes_of_a_block)};
}

/// Sixteen sizes for each doubling, so that a block serves again for a slightly different shape.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 16, 16);
  return (bytes + step - 1) / step * step;
}

}  // namespace

Gpu::Current::Current(const Gpu& gpu) : driver_(driver()), outer_(current_gpu) {
  if (outer_ != &gpu) check(driver_.push_context(gpu.context_), "use the GPU");
  current_gpu = &gpu;
}

Gpu::Current::~Current() {
  if (std::exchange(current_gpu, outer_) == outer_) return;
  Handle popped = nullptr;
  driver_.pop_context(&popped);
}

Gpu::Gpu(Device device) : device_(device), handle_(handle_of(device)), target_(target_of(handle_)) {
  check(driver().retain_context(&context_, handle_), "open the GPU");
  check(Current(*this)->create_stream(&stream_, 0), "make a stream");
}

Gpu* Gpu::if_open(Device device) { return device.is_cuda() ? open_gpus[device.index()].load() : nullptr; }

Gpu& Gpu::of(Device device) try {
  if (Gpu* const open = if_open(device)) return *open;
  if (!device.is_cuda()) throw DeviceError("this needs a GPU");
  static_cast<void>(driver());  // It is loaded with no lock held.
  const auto held = lock(Lock::Devices);
  std::atomic<Gpu*>& open = open_gpus[device.index()];
  if (open == nullptr) open = new Gpu(device);
  has_opened_device = true;
  return *open;
} catch (const DeviceError& error) {
  throw DeviceError(fmt::format("{} is not available: {}", to_string(device), error.what()));
}

Target Gpu::target(GpuOptions options) const {
  Target target = target_;
  target.options = options;
  return target;
}

int Gpu::attribute(Attribute which) const { return attribute_of(handle_, which); }

void Gpu::synchronize() const { check(Current(*this)->wait_for_stream(stream_), "finish the work on the GPU"); }

int Gpu::with_room(const std::function<int()>& call) {
  if (const int status = call(); status != out_of_memory) return status;
  release_pool();
  return call();
}

Address Gpu::allocate(std::size_t bytes) {
  if (bytes == 0) return 0;
  static_cast<void>(driver());  // It throws in a forked child.
  const std::size_t size = size_class(bytes);
  {
    const auto held = lock(Lock::Devices);
    if (const auto found = pool_.find(size); found != pool_.end()) return pool_.extract(found).mapped();
  }
  const Current current(*this);
  Address address = 0;
  int status = with_room([&] { return current->allocate(&address, size); });
  if (status == out_of_memory && (status = current->allocate(&address, bytes)) == success) {
    const auto held = lock(Lock::Devices);
    exact_.insert(address);
  }
  if (status == out_of_memory)
    throw DeviceError(fmt::format("{} is out of memory: cannot allocate {} bytes", to_string(device_), bytes));
  check(status, "allocate GPU memory");
  return address;
}

void Gpu::free(Address address, std::size_t bytes) noexcept try {
  if (bytes == 0) return;
  const auto held = lock(Lock::Devices);
  pool_.emplace(exact_.erase(address) > 0 ? 0 : size_class(bytes), address);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the block is then lost, and nothing else.
}

void Gpu::release_pool() {
  const Current current(*this);
  std::multimap<std::size_t, Address> blocks;
  std::list<PinnedBlock> pinned;
  {
    const auto held = lock(Lock::Devices);
    blocks.swap(pool_);
    pinned.swap(spare_pinned_);
  }
  synchronize();  // Queued work may still use them.
  for (const auto& [size, address] : blocks) check(current->free(address), "free GPU memory");
  for (const PinnedBlock& block : pinned) {
    check(current->destroy_event(block.event), "free an event");
    check(current->free_pinned(block.data), "free pinned memory");
  }
}

void Gpu::copy(Address to, Address from, std::size_t bytes) const {
  if (bytes > 0) check(Current(*this)->copy(to, from, bytes, stream_), "copy on the GPU");
}

void Gpu::clear(Address to, std::size_t bytes) const {
  if (bytes > 0) check(Current(*this)->set_bytes(to, 0, bytes, stream_), "clear GPU memory");
}

}  // namespace runtime::gpu

using runtime::gpu::Gpu;

constinit std::atomic<bool> runtime::has_opened_device = false;

runtime::DeviceMemory& runtime::memory_of(Device device) { return Gpu::of(device); }

Device Device::cuda(int index) {
  if (index < 0 || index >= runtime::gpu::most_gpus)
    throw DeviceError(
        fmt::format("Device::cuda: the index {} is not from 0 to {}", index, runtime::gpu::most_gpus - 1));
  Device device;
  device.number_ = static_cast<unsigned char>(index + 1);
  return device;
}

std::string to_string(Device device) {
  return device.is_cpu() ? "cpu" : fmt::format("{}:{}", device.is_cuda() ? "cuda" : "mpi", device.index());
}

std::ostream& operator<<(std::ostream& out, Device device) { return out << to_string(device); }

std::vector<Device> devices() {
  const auto succeeds = [](const auto& action) {
    try {
      action();
      return true;
    } catch (const DeviceError&) {
      return false;
    }
  };
  std::vector<Device> usable = {Device::cpu()};
  int count = 0;
  succeeds([&] { count = runtime::gpu::count_gpus(); });
  for (int index = 0; index < count; ++index) {
    if (succeeds([index] { runtime::gpu::target_of(runtime::gpu::handle_of(Device::cuda(index))); }))
      usable.push_back(Device::cuda(index));
  }
  return usable;
}

void synchronize(Device device) {
  if (device.is_cuda()) Gpu::of(device).synchronize();
}

void synchronize() {
  for (const Gpu* const gpu : runtime::gpu::open_gpus) {
    if (gpu != nullptr) gpu->synchronize();
  }
}

void release_device_memory() {
  for (Gpu* const gpu : runtime::gpu::open_gpus) {
    if (gpu != nullptr) gpu->release_pool();
  }
}

}  // namespace weft

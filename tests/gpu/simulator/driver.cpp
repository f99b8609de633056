// The driver's functions. They refuse what NVIDIA's documentation forbids, and put off queued work for as long as it
// allows, so that a missing wait shows.

#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <utility>

#include "tests/gpu/simulator/execute.hpp"

namespace weft::simulator {
namespace {

using Address = std::uint64_t;
using Module = std::map<std::string, Kernel>;

constexpr int invalid_value = 1, out_of_memory = 2, no_device = 100, invalid_ptx = 218, launch_failed = 719;

int setting(const char* name, int usual) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : usual;
}

void require(bool holds, const char* fault) {
  if (!holds) throw std::runtime_error(fault);
}

/// It is also its own context and its one stream.
struct Gpu {
  explicit Gpu(int index) : memory(index) {}

  void queue(std::function<void()> work) {
    pending.push_back(std::move(work));
    constexpr std::size_t longest_queue = 256;
    if (pending.size() > longest_queue) finish();
  }

  void finish() {
    for (const std::function<void()>& work : std::exchange(pending, {})) work();
  }

  GlobalMemory memory;
  std::vector<std::function<void()>> pending;
};

struct Machine {
  std::mutex mutex;
  bool is_initialised = false;
  std::deque<Gpu> gpus;
  std::vector<LaunchRecord> launches;
  std::int64_t sampled_blocks = 0;
};

Machine& machine() {
  static auto* const only = new Machine();
  return *only;
}

// Without destructors, since weft may call in after them.
thread_local std::array<Gpu*, 16> contexts;
thread_local std::size_t context_count = 0;
thread_local std::array<char, 1024> last_fault;

Gpu& current() {
  require(context_count > 0, "no context is current");
  return *contexts[context_count - 1];
}

Gpu& current_with(void* stream) {
  require(stream == &current(), "the stream is of another context");
  return current();
}

template <class Work>
int attempt(Work work, int failure = invalid_value) {
  const std::lock_guard held(machine().mutex);
  try {
    require(machine().is_initialised, "cuInit was not called");
    work();
    return 0;
  } catch (const std::exception& error) {
    std::strncpy(last_fault.data(), error.what(), last_fault.size() - 1);
    return failure;
  }
}

}  // namespace

std::vector<LaunchRecord> take_launches() {
  const std::lock_guard held(machine().mutex);
  return std::exchange(machine().launches, {});
}

void sample_blocks(std::int64_t count) {
  const std::lock_guard held(machine().mutex);
  machine().sampled_blocks = count;
}

std::int64_t allocation_count() {
  const std::lock_guard held(machine().mutex);
  std::size_t count = 0;
  for (const Gpu& gpu : machine().gpus) count += gpu.memory.block_count();
  return static_cast<std::int64_t>(count);
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned flags) {
  const int count = setting("SIMULATOR_GPUS", 2);
  machine().is_initialised = true;
  return attempt(
      [&] {
        require(flags == 0 && count > 0, "no CUDA-capable device is detected");
        while (std::ssize(machine().gpus) < count) machine().gpus.emplace_back(static_cast<int>(machine().gpus.size()));
      },
      no_device);
}

int cuDriverGetVersion(int* version) {
  return attempt([&] { *version = setting("SIMULATOR_VERSION", 12010); });
}

int cuGetErrorName(int /*status*/, const char** name) {
  *name = "simulated";
  return 0;
}

int cuGetErrorString(int /*status*/, const char** text) {
  *text = last_fault.data();
  return 0;
}

int cuDeviceGetCount(int* count) {
  return attempt([&] { *count = static_cast<int>(machine().gpus.size()); });
}

// A handle is not the index, so that mixing them up shows.
int cuDeviceGet(int* device, int index) {
  return attempt([&] {
    require(index >= 0 && index < std::ssize(machine().gpus), "invalid device ordinal");
    *device = ~index;
  });
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int capability = setting("SIMULATOR_CAPABILITY", 90);
  const std::map<int, int> values = {{13, 1'980'000}, {16, 132}, {75, capability / 10}, {76, capability % 10}};
  return attempt([&] {
    require(device < 0, "invalid device");
    *value = values.at(attribute);
  });
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  return attempt([&] { *context = &machine().gpus.at(~device); });
}

int cuCtxPushCurrent_v2(void* context) {
  return attempt([&] { contexts.at(context_count++) = static_cast<Gpu*>(context); });
}

int cuCtxPopCurrent_v2(void** context) {
  return attempt([&] {
    *context = &current();
    --context_count;
  });
}

int cuStreamCreate(void** stream, unsigned /*flags*/) {
  return attempt([&] { *stream = &current(); });
}

int cuStreamSynchronize(void* stream) {
  return attempt([&] { current_with(stream).finish(); }, launch_failed);
}

int cuMemAlloc_v2(Address* address, std::size_t bytes) {
  const int status = attempt([&] {
    require(bytes > 0, "an allocation of no bytes");
    *address = current().memory.allocate(bytes, machine().sampled_blocks == 0);
  });
  return status == 0 && *address == 0 ? out_of_memory : status;
}

int cuMemFree_v2(Address address) {
  return attempt([&] { current().memory.free(address); });
}

int cuMemcpyHtoDAsync_v2(Address to, const void* from, std::size_t bytes, void* stream) {
  return attempt([&] {
    Gpu& gpu = current_with(stream);
    gpu.queue([=, &gpu] { std::memcpy(gpu.memory.at(to, bytes), from, bytes); });
  });
}

int cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t bytes, void* stream) {
  return attempt([&] {
    Gpu& gpu = current_with(stream);
    gpu.queue([=, &gpu] { std::memcpy(to, gpu.memory.at(from, bytes), bytes); });
  });
}

int cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t bytes, void* stream) {
  return attempt([&] {
    require(to + bytes <= from || from + bytes <= to, "the ranges of a copy overlap");
    Gpu& gpu = current_with(stream);
    gpu.queue([=, &gpu] { std::memcpy(gpu.memory.at(to, bytes), gpu.memory.at(from, bytes), bytes); });
  });
}

int cuMemsetD8Async(Address to, unsigned char value, std::size_t count, void* stream) {
  return attempt([&] {
    Gpu& gpu = current_with(stream);
    gpu.queue([=, &gpu] { std::memset(gpu.memory.at(to, count), value, count); });
  });
}

int cuModuleLoadDataEx(void** module, const void* image, unsigned /*option_count*/, int* /*options*/,
                       void** /*values*/) {
  return attempt(
      [&] {
        current();
        const std::string_view ptx = static_cast<const char*>(image);
        const std::size_t target = ptx.find(".target sm_");
        require(target != std::string_view::npos &&
                    std::stoi(std::string(ptx.substr(target + 11, 3))) <= setting("SIMULATOR_CAPABILITY", 90),
                "the PTX is for a later GPU");
        *module = new Module(parse_module(ptx));
      },
      invalid_ptx);
}

int cuModuleUnload(void* module) {
  return attempt([&] {
    current().finish();
    delete static_cast<Module*>(module);
  });
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
  return attempt([&] { *function = &static_cast<Module*>(module)->at(name); });
}

int cuLaunchKernel(void* function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void* stream, void** parameters,
                   void** extra) {
  return attempt([&] {
    const Kernel& kernel = *static_cast<const Kernel*>(function);
    require(blocks_x > 0 && blocks_x <= INT32_MAX && threads_x > 0 && threads_x <= 1024 && threads_x % 32 == 0 &&
                blocks_y * blocks_z * threads_y * threads_z == 1 && shared_bytes == 0 && extra == nullptr,
            "a launch of another form than is simulated");
    require(kernel.shared_bytes <= 48 << 10 && kernel.parameter_bytes <= 32764, "too many resources for a launch");
    const auto* const first = static_cast<const std::byte*>(parameters[0]);
    const Grid grid{blocks_x, static_cast<int>(threads_x), machine().sampled_blocks};
    Gpu& gpu = current_with(stream);
    gpu.queue([&, grid, parameter = std::vector(first, first + kernel.parameter_bytes)] {
      constexpr std::size_t most_records = 4096;
      const LaunchRecord record = execute(kernel, grid, parameter, gpu.memory);
      if (machine().launches.size() < most_records) machine().launches.push_back(record);
    });
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace weft::simulator

// The driver's devices, memory and kernels. They refuse what NVIDIA's documentation forbids.

#include <cstring>
#include <string>

#include "tests/runtime/gpu/simulator/machine.hpp"

namespace weft::simulator {
namespace {

using Module = std::map<std::string, Kernel>;

int capability() { return setting("SIMULATOR_CAPABILITY", 90); }

int most_shared_bytes() {
  return (capability() == 90 ? 227 : capability() == 80 ? 163 : capability() == 75 ? 64 : 99) << 10;
}

}  // namespace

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
  *text = last_fault();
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
  const std::map<int, int> values = {{13, 1'980'000},         {16, 132},
                                     {38, 50 << 20},          {75, capability() / 10},
                                     {76, capability() % 10}, {97, most_shared_bytes()}};
  return attempt([&] {
    require(device < 0, "invalid device");
    *value = values.at(attribute);
  });
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  return attempt([&] { *context = &machine().gpus.at(~device); });
}

int cuCtxPushCurrent_v2(void* context) {
  return attempt([&] { push_context(*static_cast<Gpu*>(context)); });
}

int cuCtxPopCurrent_v2(void** context) {
  return attempt([&] {
    *context = &current();
    pop_context();
  });
}

int cuMemHostAlloc(void** data, std::size_t bytes, unsigned /*flags*/) {
  return attempt([&] { *data = current().memory.pin(bytes); });
}

int cuMemFreeHost(void* data) {
  return attempt([&] { current().memory.unpin(data); });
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
    Gpu& gpu = current();
    stream_of(stream).queue([=, &gpu] { std::memcpy(gpu.memory.at(to, bytes), from, bytes); });
  });
}

int cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t bytes, void* stream) {
  return attempt([&] {
    Gpu& gpu = current();
    stream_of(stream).queue([=, &gpu] { std::memcpy(to, gpu.memory.at(from, bytes), bytes); });
  });
}

int cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t bytes, void* stream) {
  return attempt([&] {
    require(to + bytes <= from || from + bytes <= to, "the ranges of a copy overlap");
    Gpu& gpu = current();
    stream_of(stream).queue([=, &gpu] { std::memcpy(gpu.memory.at(to, bytes), gpu.memory.at(from, bytes), bytes); });
  });
}

int cuMemsetD8Async(Address to, unsigned char value, std::size_t count, void* stream) {
  return attempt([&] {
    Gpu& gpu = current();
    stream_of(stream).queue([=, &gpu] { std::memset(gpu.memory.at(to, count), value, count); });
  });
}

int cuMemsetD2D8Async(Address to, std::size_t pitch, unsigned char value, std::size_t width, std::size_t rows,
                      void* stream) {
  return attempt([&] {
    require(rows == 1 || (pitch >= width && pitch <= INT32_MAX), "rows that overlap, or are too far apart");
    Gpu& gpu = current();
    stream_of(stream).queue([=, &gpu] {
      for (std::size_t row = 0; row < rows; ++row) std::memset(gpu.memory.at(to + row * pitch, width), value, width);
    });
  });
}

int cuModuleLoadDataEx(void** module, const void* image, unsigned /*option_count*/, int* /*options*/,
                       void** /*values*/) {
  return attempt(
      [&] {
        current();
        const std::string_view ptx = static_cast<const char*>(image);
        const std::size_t target = ptx.find(".target sm_");
        require(target != std::string_view::npos && std::stoi(std::string(ptx.substr(target + 11, 3))) <= capability(),
                "the PTX is for a later GPU");
        *module = new Module(parse_module(ptx));
      },
      invalid_ptx);
}

int cuModuleUnload(void* module) {
  return attempt([&] {
    current().stream.finish();
    delete static_cast<Module*>(module);
  });
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
  return attempt([&] { *function = &static_cast<Module*>(module)->at(name); });
}

int cuFuncSetAttribute(void* function, int attribute, int value) {
  return attempt([&] {
    require(attribute == 8 && value <= most_shared_bytes(), "an attribute that a kernel cannot have");
    static_cast<Kernel*>(function)->allowed_shared_bytes = static_cast<std::size_t>(value);
  });
}

int cuLaunchKernel(void* function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void* stream, void** parameters,
                   void** extra) {
  return attempt([&] {
    const Kernel& kernel = *static_cast<const Kernel*>(function);
    require(blocks_x > 0 && blocks_x <= INT32_MAX && threads_x > 0 && threads_x <= 1024 && threads_x % 32 == 0 &&
                blocks_y * blocks_z * threads_y * threads_z == 1 && extra == nullptr,
            "a launch of another form than is simulated");
    require(shared_bytes <= kernel.allowed_shared_bytes && threads_x <= kernel.most_threads &&
                kernel.parameter_bytes <= 32764,
            "too many resources for a launch");
    const auto* const first = static_cast<const std::byte*>(parameters[0]);
    const Grid grid{blocks_x, static_cast<int>(threads_x), machine().sampled_blocks, shared_bytes};
    Gpu& gpu = current();
    ++machine().calls.launches;
    stream_of(stream).queue([&, grid, parameter = std::vector(first, first + kernel.parameter_bytes)] {
      constexpr std::size_t most_records = 4096;
      const LaunchRecord record = execute(kernel, grid, parameter, gpu.memory);
      if (machine().launches.size() < most_records) machine().launches.push_back(record);
    });
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace weft::simulator

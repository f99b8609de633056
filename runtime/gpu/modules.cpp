#include "runtime/gpu/modules.hpp"

#include <array>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "core/process/settings.hpp"

namespace weft::runtime::gpu {

Module::Module(const std::string& ptx, Gpu& gpu) : gpu_(gpu) {
  const Gpu::Current current(gpu);
  std::array<char, 4096> log{};
  int options[] = {error_log, error_log_bytes};
  const int status = gpu.with_room([&] {
    void* values[] = {log.data(), std::bit_cast<void*>(log.size() - 1)};
    return current->load_module(&handle_, ptx.c_str(), std::size(options), options, values);
  });
  check(status, (log[0] == 0 ? "load a kernel" : fmt::format("load a kernel ({})", log.data())).c_str());
}

Module::Module(const GpuCode& code, Gpu& gpu) : Module(code.ptx(), gpu) {
  const Gpu::Current current(gpu);
  for (const GpuKernel& kernel : code.kernels()) {
    Handle& function = functions_.emplace_back();
    // The driver may put off loading the code until here.
    check(gpu.with_room([&] { return current->get_function(&function, handle_, kernel.name.c_str()); }),
          "find a kernel");
    if (kernel.shared_bytes > shared_bytes_without_asking)
      check(current->set_function_attribute(function, most_dynamic_shared_bytes, kernel.shared_bytes),
            "give a kernel its shared memory");
  }
}

Module::~Module() {
  try {
    const Gpu::Current current(gpu_);
    gpu_.synchronize();
    replays_ = {};
    current->unload_module(handle_);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): at exit or after fork, there is nothing to unload.
  }
}

const std::vector<std::unique_ptr<LibraryCall>>& Module::library_calls(const GpuCode& code) {
  std::call_once(has_library_calls_, [&] {
    std::vector<std::unique_ptr<LibraryCall>> calls;
    for (const GpuKernel& kernel : code.kernels())
      calls.push_back(kernel.product.matrices.empty() ? nullptr : LibraryCall::prepare(kernel.product, gpu_));
    library_calls_ = std::move(calls);
  });
  return library_calls_;
}

Modules::Modules(std::int64_t bytes) : bytes_(bytes) { counters.code_bytes += bytes_; }

Modules::~Modules() { counters.code_bytes -= bytes_; }

Module* Modules::find(const Gpu& gpu) const {
  const auto held = lock(Lock::Devices);
  const auto found = loaded_.find(&gpu);
  return found != loaded_.end() ? found->second.get() : nullptr;
}

Module& Modules::load(const GpuCode& code, Gpu& gpu) {
  if (Module* const module = find(gpu)) return *module;
  auto module = std::make_unique<Module>(code, gpu);
  const auto held = lock(Lock::Devices);
  return *loaded_.try_emplace(&gpu, std::move(module)).first->second;
}

}  // namespace weft::runtime::gpu

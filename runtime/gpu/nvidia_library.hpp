#pragma once

// What the bodies that call cuSOLVER and cuFFT share. It is all inline, so that weft::runtime does not carry it.

#include <dlfcn.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/devices/gpu.hpp"

namespace weft::runtime::gpu {

/// A library that is loaded at run time, and never unloaded.
class NvidiaLibrary {
 public:
  /// Takes the first of the files that loads.
  NvidiaLibrary(const char* name, std::initializer_list<const char*> files) : name_(name) {
    for (const char* const file : files) {
      if (file_ == nullptr) file_ = dlopen(file, RTLD_NOW | RTLD_LOCAL);
      // NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has its own text.
      if (file_ == nullptr) fault_ += fmt::format("{}{}", fault_.empty() ? "" : "; ", dlerror());
    }
    if (file_ != nullptr) fault_.clear();
  }

  /// It also looks in the libraries that this one needs.
  template <class Function>
  void find_if_there(Function*& function, const char* symbol) const {
    function = file_ != nullptr ? reinterpret_cast<Function*>(dlsym(file_, symbol)) : nullptr;
  }

  template <class Function>
  void find(Function*& function, const char* symbol) {
    find_if_there(function, symbol);
    if (function == nullptr && fault_.empty()) fault_ = fmt::format("it has no {}", symbol);
  }

  /// Throws DeviceError unless it is loaded, with all that `find` was asked for.
  void require_for(std::string_view caller) const {
    if (!fault_.empty())
      throw DeviceError(fmt::format("{} on a GPU needs {}, which cannot be loaded: {}", caller, name_, fault_));
  }

 private:
  const char* name_;
  void* file_ = nullptr;
  std::string fault_;
};

/// Throws DeviceError unless the option `libraries` is on.
inline void require_libraries(std::string_view caller, std::string_view library) {
  if (gpu_options().libraries) return;
  throw DeviceError(fmt::format(
      "{} on a GPU needs {}; call set_gpu_options({{.libraries = true}}) or set WEFT_GPU_LIBRARIES=1, or copy its "
      "operands to the CPU with to(Device::cpu())",
      caller, library));
}

/// The GPU whose stream the body of a Call was given.
inline Gpu& gpu_of_stream(Handle stream) {
  for (int index = 0; index < most_gpus; ++index) {
    Gpu* const gpu = Gpu::if_open(Device::cuda(index));
    if (gpu != nullptr && gpu->stream() == stream) return *gpu;
  }
  throw DeviceError("the stream is not one of weft's");
}

}  // namespace weft::runtime::gpu

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/gpu/library_call.hpp"
#include "runtime/gpu/replays.hpp"

namespace weft::runtime::gpu {

/// A plan's code, as one GPU has compiled it.
class Module {
 public:
  Module(const GpuCode& code, Gpu& gpu);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  [[nodiscard]] Handle function(std::size_t launch) const { return functions_[launch]; }
  /// One for each launch, and null where its kernel has to run. The first call may load cuBLASLt.
  const std::vector<std::unique_ptr<LibraryCall>>& library_calls(const GpuCode& code);
  Replays& replays() { return replays_; }

 private:
  Module(const std::string& ptx, Gpu& gpu);

  const Gpu& gpu_;
  Handle handle_ = nullptr;
  std::vector<Handle> functions_;
  std::once_flag has_library_calls_;
  std::vector<std::unique_ptr<LibraryCall>> library_calls_;
  Replays replays_;
};

/// A plan's module on each GPU where it has run.
class Modules {
 public:
  explicit Modules(std::int64_t bytes);
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;
  ~Modules();

  /// Null if it is not loaded yet.
  [[nodiscard]] Module* find(const Gpu& gpu) const;
  Module& load(const GpuCode& code, Gpu& gpu);

 private:
  std::int64_t bytes_;
  std::map<const Gpu*, std::unique_ptr<Module>> loaded_;  ///< Needs Lock::Devices.
};

}  // namespace weft::runtime::gpu

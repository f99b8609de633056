#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <weft/device.hpp>
#include <weft/error.hpp>
#include <weft/settings.hpp>

namespace weft::testing {

/// Puts every setting back at the end of a scope.
class SavedSettings {
 public:
  SavedSettings() = default;
  SavedSettings(const SavedSettings&) = delete;
  SavedSettings& operator=(const SavedSettings&) = delete;
  ~SavedSettings() {
    set_num_threads(threads_);
    set_target(target_);
    set_backend(backend_);
    set_specialization(specialization_);
    set_code_cache_limit(code_cache_limit_);
    set_checkpoint_limit(checkpoint_limit_);
    set_gpu_options(gpu_options_);
  }

 private:
  int threads_ = num_threads();
  std::string target_ = target();
  Backend backend_ = backend();
  Specialization specialization_ = specialization();
  std::int64_t checkpoint_limit_ = checkpoint_limit();
  std::int64_t code_cache_limit_ = code_cache_limit();
  GpuOptions gpu_options_ = gpu_options();
};

/// The targets that this CPU runs, from the oldest to "native".
inline std::vector<std::string> available_targets() {
  const SavedSettings saved;
  std::vector<std::string> names;
  for (const char* name : {"x86-64-v2", "x86-64-v3", "x86-64-v4", "native"}) {
    try {
      set_target(name);
      names.emplace_back(name);
    } catch (const DeviceError&) {
      continue;
    }
  }
  return names;
}

/// The plans that `work` compiles.
template <class Work>
std::int64_t plans_compiled_by(Work&& work) {
  const std::int64_t before = stats().compiled;
  work();
  return stats().compiled - before;
}

}  // namespace weft::testing

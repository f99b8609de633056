#pragma once

#include <filesystem>
#include <string>

#include <weft/settings.hpp>

namespace bench {

/// While it lives, weft takes its kernels from where the name says:
///
///   weft, generic                       the JIT
///   recorded                            the JIT, which fills FOLDER/cache and FOLDER/recording.weft
///   cached                              FOLDER/cache
///   precompiled, precompiled_generic    FOLDER/kernels.so
///
/// The module is loaded only for that long, so that its kernels and the JIT's can take turns on the same buffers.
class KernelSource {
 public:
  KernelSource(std::string name, const std::filesystem::path& folder);
  KernelSource(const KernelSource&) = delete;
  KernelSource& operator=(const KernelSource&) = delete;
  ~KernelSource();

  static bool is_name(const std::string& name);

  /// Throws unless the evaluations so far took their kernels from there.
  void check() const;

 private:
  std::string name_;
  void* module_ = nullptr;
  weft::Stats start_ = weft::stats();
};

}  // namespace bench

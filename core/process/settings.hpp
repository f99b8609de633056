#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include <weft/settings.hpp>

#include "core/process/target.hpp"

namespace weft::runtime {

struct Settings {
  int threads = 1;
  Target target;
  Backend backend = Backend::jit;
  Specialization specialization = Specialization::automatic;
  std::int64_t code_cache_limit = std::int64_t{32} << 20;
  std::int64_t checkpoint_limit = std::int64_t{256} << 20;
  std::string cache_dir{};  ///< An absolute path, or empty if the disk cache is off.
  std::int64_t cache_limit = std::int64_t{256} << 20;
  std::string record_file{};  ///< An absolute path, or empty.
  Fallback fallback = Fallback::interpret;
  std::string profile{};  ///< "1", an absolute path, or empty.
  bool perf = false;
  bool prints_passes = false;
  GpuOptions gpu{};
};

/// Reads the environment on first use, and throws Error for as long as a value there is bad.
[[nodiscard]] Settings current_settings();

/// Advances when a setting changes or plans are evicted. A thread that sees a new value drops what it has cached.
inline constinit std::atomic<std::uint64_t> epoch = 1;

/// What `stats()` reports.
struct Counters {
  std::atomic<std::int64_t> compiled, loaded, precompiled, interpreted, code_bytes;
};
inline constinit Counters counters{};

}  // namespace weft::runtime

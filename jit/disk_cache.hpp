#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/plan/plan.hpp"

namespace weft::jit {

/// Compiled plans on disk, shared by all of one user's processes. It never fails: whatever goes wrong is a miss. If
/// it cannot write to a folder that WEFT_CACHE_DIR names, it warns once.
class DiskCache {
 public:
  /// `folder` is absolute, and is made when it is first written.
  DiskCache(std::string folder, std::int64_t limit_bytes);

  /// `key` holds the graph and the target. The cache adds the builds of weft and LLVM to it.
  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view contents) const;

  /// The same for a plan's data and its object file. After a miss, both are as they were.
  [[nodiscard]] bool load_plan(std::string_view key, runtime::Program& program, std::string& object) const;
  void store_plan(std::string_view key, const runtime::Program& program, const std::string& object) const;

 private:
  std::string folder_;
  std::int64_t limit_bytes_;
};

}  // namespace weft::jit

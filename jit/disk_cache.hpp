#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft::jit {

/// Compiled plans on disk, shared by all of one user's processes. It never fails: whatever goes wrong is a miss.
class DiskCache {
 public:
  /// `folder` is absolute, and is made when it is first written.
  DiskCache(std::string folder, std::int64_t limit_bytes);

  /// `key` holds the graph and the target. The cache adds the builds of weft and LLVM to it.
  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view contents) const;

 private:
  std::string folder_;
  std::int64_t limit_bytes_;
};

}  // namespace weft::jit

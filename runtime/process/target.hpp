#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft::runtime {

/// The CPU that code is generated for.
struct Target {
  int level = 2;           ///< The x86-64 level: 2, 3 or 4.
  bool is_native = false;  ///< Tuned for this very CPU, with all its features.
  int cores = 8;           ///< Of the machine, whatever number of threads a run uses.
  std::int64_t l2_bytes = std::int64_t{512} << 10;
  std::int64_t l3_bytes = std::int64_t{32} << 20;

  [[nodiscard]] int vector_bytes() const { return 4 << level; }
  [[nodiscard]] bool has_fma() const { return level >= 3; }
  [[nodiscard]] std::string_view name() const;

  friend bool operator==(const Target&, const Target&) = default;
};

[[nodiscard]] Target native_target();
/// From "native" or a level's name, whether or not this CPU can run it.
[[nodiscard]] std::optional<Target> parse_target(std::string_view name);

/// The CPUs that this process may use, by its affinity and its cgroup's quota.
[[nodiscard]] int available_cpus();

}  // namespace weft::runtime

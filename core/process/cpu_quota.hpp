#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace weft::runtime {

/// The CPUs that the lowest quota of this process's cgroups and their ancestors amounts to, rounded up. It reads /proc
/// and /sys under `root`, in either version's layout.
[[nodiscard]] std::optional<std::int64_t> cpu_quota(const std::string& root);

}  // namespace weft::runtime

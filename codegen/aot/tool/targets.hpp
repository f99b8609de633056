#pragma once

#include <string>
#include <vector>

#include "runtime/process/target.hpp"

namespace weft::tool {

/// The targets that --target names, each once and the oldest first. No names mean every level of this machine's
/// architecture. Throws Error.
[[nodiscard]] std::vector<runtime::Target> resolve_targets(const std::vector<std::string>& names);

[[nodiscard]] std::string names_of(const std::vector<runtime::Target>& targets);

}  // namespace weft::tool

#pragma once

// The format that `perf inject --jit` reads: tools/perf/Documentation/jitdump-specification.txt in Linux.

#include <cstdint>
#include <string>

#include "jit/loaded_function.hpp"

namespace weft::jit {

[[nodiscard]] std::string jitdump_header();

/// Says that the function is in memory from now on. No two in a file have the same `number`.
[[nodiscard]] std::string jitdump_record(const LoadedFunction& function, std::uint64_t number);

}  // namespace weft::jit

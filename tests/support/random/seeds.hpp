#pragma once

// Which seeds a test of random programs runs.

#include <cstdint>
#include <cstdlib>
#include <string>

namespace weft::testing {

inline std::uint64_t from_environment(const char* name, std::uint64_t fallback) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : fallback;
}

inline std::uint64_t first_seed() { return from_environment("WEFT_TEST_SEED", 0); }

/// Whether this is `./dev check`, which has time for a tenth of the programs.
inline bool is_brief() { return from_environment("WEFT_TEST_BRIEF", 0) != 0; }

inline std::uint64_t program_count_or(std::uint64_t usual) {
  return from_environment("WEFT_TEST_PROGRAMS", is_brief() ? usual / 10 : usual);
}

}  // namespace weft::testing

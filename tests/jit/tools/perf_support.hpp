#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/frontend/io/scratch.hpp"

namespace weft::testing {

inline fs::path perf_map() { return fmt::format("/tmp/perf-{}.map", getpid()); }

/// Turns WEFT_PERF on for a scope, and leaves no file behind. A process reads JITDUMPDIR once, so it has one of these.
class PerfSupport {
 public:
  PerfSupport() {
    setenv("JITDUMPDIR", (scratch / "").c_str(), 1);
    fs::remove(perf_map());
    set_perf_support(true);
  }
  PerfSupport(const PerfSupport&) = delete;
  PerfSupport& operator=(const PerfSupport&) = delete;
  ~PerfSupport() {
    set_perf_support(false);
    std::error_code ignored;
    fs::remove(perf_map(), ignored);
  }

  [[nodiscard]] fs::path dump() const { return scratch / fmt::format("jit-{}.dump", getpid()); }

  Scratch scratch;
};

}  // namespace weft::testing

#pragma once

#include <span>

#include "jit/loaded_function.hpp"

namespace weft::jit {

/// Adds the functions to the two files that perf reads: /tmp/perf-PID.map, which has their names, and jit-PID.dump in
/// $JITDUMPDIR, $TMPDIR or /tmp, which has their code too. A file that cannot be written gets one warning. Needs
/// Lock::Code.
void tell_perf(std::span<const LoadedFunction> functions);

}  // namespace weft::jit

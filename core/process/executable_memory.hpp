#pragma once

// Whether the JIT's code could run. A process can give that right up at any time, so the answer is never kept.

namespace weft::runtime {

[[nodiscard]] bool is_executable_memory_forbidden();
/// Throws Error if it is forbidden. LLVM would only say that it failed to materialize symbols.
void require_executable_memory();

}  // namespace weft::runtime

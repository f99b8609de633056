#pragma once

#include <string>
#include <string_view>

namespace weft::codegen::gpu {

/// NVIDIA's assembler takes `neg.s16` and `abs.s16` of -32768 to be 32768 when the result is widened. LLVM finds these
/// instructions in many formulas, so they are replaced in its output, by the same in 32 bits and a truncation.
[[nodiscard]] std::string mend_ptx(std::string_view ptx);

}  // namespace weft::codegen::gpu

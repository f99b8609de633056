#pragma once

#include "codegen/llvm/lanes.hpp"

namespace weft::codegen {

/// Loads vectors whose index has quotients or clamps, where the distances between their lanes are known, as a few
/// spans and shuffles. Gives none otherwise. See codegen/ir/quotients.hpp.
[[nodiscard]] Values emit_span_loads(FunctionContext& context, const Access& access, llvm::ArrayRef<Vector> vectors);

/// Loads vectors whose index counts up between two bounds, with a masked load and a permutation for those that meet
/// one. Gives none for another index, or if the CPU lacks the instructions.
[[nodiscard]] Values emit_clamped_loads(FunctionContext& context, const Access& access, llvm::ArrayRef<Vector> vectors);

}  // namespace weft::codegen

#pragma once

#include "codegen/llvm/gpu/kernel_context.hpp"

namespace weft::codegen::gpu {

/// For one whole warp of a tile: posts the tile's total, and returns that of all the tiles before it. See LookBack.
[[nodiscard]] llvm::Value* emit_look_back(KernelContext& context, const Fold& fold, llvm::Value* total);

}  // namespace weft::codegen::gpu

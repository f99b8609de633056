#pragma once

#include "codegen/llvm/gpu/kernel_context.hpp"

namespace weft::codegen::gpu {

/// For one whole warp of a tile: posts the tile's total, and returns that of all the tiles before it. See Relay.
[[nodiscard]] llvm::Value* emit_relay(KernelContext& context, const Fold& fold, llvm::Value* total);

}  // namespace weft::codegen::gpu

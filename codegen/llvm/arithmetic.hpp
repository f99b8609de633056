#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "codegen/llvm/function_context.hpp"
#include "graph/math/recipe.hpp"

namespace weft::codegen {

/// Emits an op on several vectors at once, or scalars if `lanes` is 1. Each operand has one value for each vector.
/// Their instructions alternate, so that the CPU can overlap their chains of dependencies.
[[nodiscard]] Values emit_op(FunctionContext& context, math::Signature signature, llvm::ArrayRef<Values> operands,
                             int lanes);

/// Whether a bool holds in any of its lanes.
[[nodiscard]] llvm::Value* emit_any(FunctionContext& context, llvm::Value* flags);

}  // namespace weft::codegen

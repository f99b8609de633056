#pragma once

// The steps of a block.

#include "codegen/llvm/function_context.hpp"

namespace weft::codegen {

void emit_step(FunctionContext& context, const Block& block);
void emit_step(FunctionContext& context, const Sweep& sweep);
void emit_step(FunctionContext& context, const Transpose& transpose);

}  // namespace weft::codegen

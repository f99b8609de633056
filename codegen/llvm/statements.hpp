#pragma once

// The statements of a block.

#include "codegen/llvm/function_context.hpp"

namespace weft::codegen {

void emit_statement(FunctionContext& context, const Block& block);
void emit_statement(FunctionContext& context, const Sweep& sweep);
void emit_statement(FunctionContext& context, const Transpose& transpose);

}  // namespace weft::codegen

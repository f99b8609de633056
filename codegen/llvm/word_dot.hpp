#pragma once

#include "codegen/llvm/function_context.hpp"

namespace weft::codegen {

/// A Value::Kind::WordDot on whole vectors of int32.
[[nodiscard]] llvm::Value* emit_word_dot(FunctionContext& context, WordParts parts, llvm::Value* a, llvm::Value* b,
                                         llvm::Value* total);

}  // namespace weft::codegen

#pragma once

// Loads and stores of one vector. No lane past the end of a loop ever touches memory.

#include "codegen/llvm/lanes.hpp"

namespace weft::codegen {

[[nodiscard]] llvm::Value* emit_load(FunctionContext& context, const Access& access);
void emit_store(FunctionContext& context, const Access& access, llvm::Value* value);

/// Idle lanes get some value that is safe to compute with.
[[nodiscard]] Values emit_loads(FunctionContext& context, const Access& access, llvm::ArrayRef<Vector> vectors);
void emit_store(FunctionContext& context, const Access& access, const Vector& vector, llvm::Value* value);
/// Of a whole, contiguous and aligned vector, past the caches.
void emit_streaming_store(FunctionContext& context, const Access& access, const Vector& vector, llvm::Value* value);

/// The nearest that a prefetch fills, by LLVM's numbers.
enum class Cache : std::uint8_t { Second = 2, First = 3 };

void emit_prefetch(FunctionContext& context, const Access& first, int lines, Cache cache);

/// One prefetch for each cache line that the vectors of one iteration cover.
void emit_prefetch(FunctionContext& context, const Access& access, llvm::ArrayRef<Vector> vectors);

/// Whole vectors that alternate in memory, from `access` on.
void emit_interleaved_store(FunctionContext& context, const Access& access, const Vector& vector, const Values& parts);

/// The stores of a scatter. Lanes that may meet take their turns in order.
void emit_update(FunctionContext& context, const Access& access, graph::Update update, llvm::Value* value);
void emit_update(FunctionContext& context, const Access& access, graph::Update update, const Vector& vector,
                 llvm::Value* value);

}  // namespace weft::codegen

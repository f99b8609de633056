#pragma once

// Loads and stores of one vector. No lane past the end of a loop ever touches memory.

#include "codegen/llvm/function_context.hpp"

namespace weft::codegen {

/// One vector of a loop.
struct Vector {
  Variable variable;
  int lanes;
  llvm::Value* counter;
  std::int64_t shift;             ///< Lane 0 is at `counter + shift`.
  llvm::Value* active = nullptr;  ///< How many lanes are inside the loop, if not all.
};

[[nodiscard]] llvm::Value* emit_load(FunctionContext& context, const Access& access);
void emit_store(FunctionContext& context, const Access& access, llvm::Value* value);

/// Idle lanes get some value that is safe to compute with.
[[nodiscard]] llvm::Value* emit_load(FunctionContext& context, const Access& access, const Vector& vector);
void emit_store(FunctionContext& context, const Access& access, const Vector& vector, llvm::Value* value);
/// Of a whole, contiguous and aligned vector, past the caches.
void emit_streaming_store(FunctionContext& context, const Access& access, const Vector& vector, llvm::Value* value);

/// One prefetch for each cache line that the vectors of one iteration cover.
void emit_prefetches(FunctionContext& context, llvm::ArrayRef<Access> accesses, llvm::ArrayRef<Vector> vectors);

/// The index in each lane.
[[nodiscard]] llvm::Value* emit_positions(FunctionContext& context, const Index& index, DType dtype,
                                          const Vector& vector);
/// Which lanes of a partial vector are active, as a compare of elements of `size` bytes.
[[nodiscard]] llvm::Value* emit_mask(FunctionContext& context, const Vector& vector, int size);

}  // namespace weft::codegen

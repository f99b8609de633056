#pragma once

#include "codegen/llvm/frame.hpp"

namespace weft::codegen {

/// Emits one iteration on some vectors, and returns the values to carry into the next.
using Iteration = llvm::function_ref<Values(Vectors, const Values&)>;

/// A loop cut into vectors. Vectors never overlap, so a kernel can work in place.
struct VectorLoop {
  /// Whole groups of vectors, and then a tail. A tail whose length is known is straight-line code.
  Values emit(Values carried, Iteration iteration) const;

  /// [begin, end), which holds whole groups of vectors.
  Values emit_whole(llvm::Value* begin, llvm::Value* end, Values carried, Iteration iteration) const;
  /// [begin, end), one masked vector at a time.
  Values emit_masked(llvm::Value* begin, llvm::Value* end, Values carried, Iteration iteration) const;
  /// The largest multiple of a group of vectors that is at most `count`.
  [[nodiscard]] llvm::Value* whole_part_of(llvm::Value* count) const;

  FunctionContext& context;
  const Loop& loop;
  int lanes, unroll;
};

}  // namespace weft::codegen

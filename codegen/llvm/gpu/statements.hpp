#pragma once

// The statements of a block, for all its threads. None ends with a barrier.

#include "codegen/llvm/gpu/kernel_context.hpp"

namespace weft::codegen::gpu {

void emit_map(KernelContext& context, const Sweep& sweep);
void emit_fold(KernelContext& context, const Sweep& sweep, const Fold& fold);
void emit_scan(KernelContext& context, const Sweep& sweep, const Fold& fold);
void emit_product(KernelContext& context, const SharedProduct& product);
void emit_method(KernelContext& context, const Collective& step, const TensorProduct& product);
void emit_method(KernelContext& context, const Collective& step, const Attention& attention);
void emit_method(KernelContext& context, const Collective& step, const SortPieces& sort);
void emit_method(KernelContext& context, const Collective& step, const MergeRuns& merge);

/// Whether the numbers of the iterations fit 32 bits.
inline bool is_narrow(llvm::ArrayRef<Loop> loops) {
  return iterations_of(loops).upper_bound().value_or(INT64_MAX) <= INT32_MAX;
}

/// Calls `body` for each round of a fold's outputs, with the variables bound, in all threads alike. It gets the
/// thread's lane, and whether the thread has an output of its own or only repeats the last.
void for_each_output(KernelContext& context, const Sweep& sweep, const Fold& fold,
                     llvm::function_ref<void(llvm::Value* lane, llvm::Value* is_live)> body);

/// The running values of two parts of a fold, joined.
[[nodiscard]] Values emit_merge(KernelContext& context, const Fold& fold, const Values& lower, const Values& upper);

/// The running total over the threads of a warp, up to this one.
[[nodiscard]] llvm::Value* scanned_in_warp(KernelContext& context, const Fold& fold, llvm::Value* total);

/// Where a thread puts a running value for other warps.
[[nodiscard]] llvm::Value* exchange_address(KernelContext& context, const Fold& fold, llvm::Value* thread);

}  // namespace weft::codegen::gpu

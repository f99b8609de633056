#pragma once

#include "codegen/llvm/gpu/fragments.hpp"

namespace weft::codegen::gpu {

/// The two products of attention, for the rows of one warp and one slab of keys. 16-bit floats use the tensor cores.
/// Floats use multiply-adds, with their sums spread over the threads in the same way.
class AttentionProducts {
 public:
  AttentionProducts(KernelContext& context, const Collective& step, const Attention& attention);

  [[nodiscard]] Sums no_results() const;
  [[nodiscard]] Sums dots(Int slab) const;
  void add_values(Sums& results, Sums& weights, Int slab) const;
  /// Where one of a thread's columns of results lies.
  [[nodiscard]] Int column_of(int column) const;

  const Slabs query, key, value;
  const int rows, columns;  ///< Of the warp's results.
  const Int first_row;

 private:
  [[nodiscard]] Values chunk_at(llvm::Value* address) const;
  [[nodiscard]] llvm::Value* multiply_add(llvm::Value* a, llvm::Value* b, llvm::Value* c) const;
  [[nodiscard]] Sums float_dots(Sums sums, Int slab) const;
  void add_float_values(Sums& results, Sums& weights, Int slab) const;

  KernelContext& context_;
  const Attention& attention_;
};

}  // namespace weft::codegen::gpu

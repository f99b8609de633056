#pragma once

#include "codegen/llvm/gpu/runs.hpp"

namespace weft::codegen::gpu {

/// The copies of a SlabbedFactor in shared memory. Within a row, the chunks of 16 bytes are exchanged according to the
/// row's number, so that the same chunk of eight rows lies in eight different banks.
class Slabs {
 public:
  /// `lines` counts the factor's rows or columns, and `depth` is the summed axis.
  Slabs(KernelContext& context, const Body& body, const SlabbedFactor& factor, const Loop& lines, const Loop& depth);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int row_bytes() const { return row_bytes_; }
  /// Whether it can be copied a chunk at a time.
  [[nodiscard]] llvm::Value* is_aligned() const { return runs_.condition(); }

  /// Where a slab's element is. `byte` lies within one chunk. The two steps are constants, and that of rows is a
  /// multiple of 8.
  [[nodiscard]] llvm::Value* address(Int slab, Int row, Int byte, int row_step = 0, int byte_step = 0) const;

  struct Copy {
    Int slab;
    Int outer, inner;  ///< Where it starts.
    /// Whether it may pass the end of either loop. Zeros are copied from there on.
    bool passes_outer, passes_inner;
    llvm::Value* is_needed;
    bool is_aligned;
  };
  /// Starts one of some equal parts of a copy. It is there after `commit_copies`, `wait_for_copies` and a barrier.
  void fill(const Copy& copy, int part = 0, int parts = 1) const;

 private:
  [[nodiscard]] llvm::Value* is_within(const Copy& copy, Int outer, Int inner) const;
  void fill_by_elements(const Copy& copy) const;
  [[nodiscard]] Values computed_chunk(Int outer, Int inner, llvm::Value* exists) const;

  KernelContext& context_;
  const Body& body_;
  const SlabbedFactor& factor_;
  const Loop& outer_;  ///< Counts the rows of a slab.
  const Loop& inner_;  ///< Runs along one row.
  DType dtype_;
  int count_, rows_, row_bytes_, chunk_length_;
  Runs runs_;
};

/// Closes a group of the thread's copies.
void commit_copies(KernelContext& context);
/// Waits until at most `left` groups of copies are unfinished.
void wait_for_copies(KernelContext& context, int left);

}  // namespace weft::codegen::gpu

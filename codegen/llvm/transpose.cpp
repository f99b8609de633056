#include <algorithm>

#include <llvm/Analysis/VectorUtils.h>

#include "codegen/ir/strides.hpp"
#include "codegen/llvm/statements.hpp"

namespace weft::codegen {
namespace {

/// x86 shuffles cheaply only within groups of 16 bytes. So a patch is one group high and one vector wide: the loads put
/// each group in its place, and the shuffles transpose within groups.
class TransposeEmitter {
 public:
  TransposeEmitter(FunctionContext& context, const Transpose& transpose)
      : context_(context),
        builder_(context.builder),
        dtype_(context.plan.arrays[transpose.from.array].dtype),
        alignment_(static_cast<std::uint64_t>(size_of(dtype_))),
        height_(16 / size_of(dtype_)),
        width_(rows_in_a_patch(size_of(dtype_), context.target)),
        from_(context.address_of(transpose.from)),
        to_(context.address_of(transpose.to)),
        from_stride_(context.index(transpose.from_stride)),
        to_stride_(context.index(transpose.to_stride)),
        rows_(context.index(transpose.rows)),
        columns_(context.index(transpose.columns)) {}

  void emit() {
    llvm::Value* const holds_a_patch = builder_.CreateAnd(builder_.CreateICmpSGE(rows_, context_.integer(height_)),
                                                          builder_.CreateICmpSGE(columns_, context_.integer(width_)));
    context_.branch(
        holds_a_patch, [&] { return cover(height_, width_, &TransposeEmitter::copy_patch); },
        [&] { return cover(1, 1, &TransposeEmitter::copy_element); });
  }

 private:
  /// The last patch on each axis is moved back to end on the edge. Copying some elements twice does no harm.
  Values cover(int height, int width, void (TransposeEmitter::*copy)(llvm::Value*, llvm::Value*)) {
    llvm::Value* const zero = context_.integer(0);
    return context_.loop(zero, columns_, width, {}, [&](llvm::Value* next_column, const Values&) {
      llvm::Value* const column = context_.min(next_column, builder_.CreateSub(columns_, context_.integer(width)));
      return context_.loop(zero, rows_, height, {}, [&](llvm::Value* next_row, const Values&) {
        llvm::Value* const row = context_.min(next_row, builder_.CreateSub(rows_, context_.integer(height)));
        (this->*copy)(advanced(advanced(from_, column, from_stride_), row),
                      advanced(advanced(to_, row, to_stride_), column));
        return Values();
      });
    });
  }

  llvm::Value* advanced(llvm::Value* address, llvm::Value* steps, llvm::Value* stride = nullptr) {
    return builder_.CreateGEP(context_.stored_type_of(dtype_), address,
                              stride != nullptr ? builder_.CreateMul(steps, stride) : steps);
  }

  void copy_element(llvm::Value* from, llvm::Value* to) {
    builder_.CreateStore(builder_.CreateLoad(context_.stored_type_of(dtype_), from), to);
  }

  void copy_patch(llvm::Value* from, llvm::Value* to) {
    Values vectors;
    for (int first = 0; first < height_; ++first) {
      Values groups;
      for (int column = first; column < width_; column += height_) {
        groups.push_back(builder_.CreateAlignedLoad(context_.stored_type_of(dtype_, height_),
                                                    advanced(from, context_.integer(column), from_stride_),
                                                    alignment_));
      }
      vectors.push_back(groups.size() == 1 ? groups[0] : llvm::concatenateVectors(builder_, groups));
    }
    const int half = height_ / 2;
    for (int round = 1; round < height_; round *= 2) {
      Values mixed;
      for (int i = 0; i < half; ++i) {
        for (const int start : {0, half}) mixed.push_back(interleave(vectors[i], vectors[i + half], start));
      }
      vectors = mixed;
    }
    for (int row = 0; row < height_; ++row)
      builder_.CreateAlignedStore(vectors[row], advanced(to, context_.integer(row), to_stride_), alignment_);
  }

  /// Within each group, alternates half of a group of `a` with the same half of `b`.
  llvm::Value* interleave(llvm::Value* a, llvm::Value* b, int start) {
    llvm::SmallVector<int, 16> mask;
    for (int lane = 0; lane < width_; ++lane)
      mask.push_back(lane / height_ * height_ + start + lane % height_ / 2 + lane % 2 * width_);
    return builder_.CreateShuffleVector(a, b, mask);
  }

  FunctionContext& context_;
  llvm::IRBuilder<>& builder_;
  DType dtype_;
  llvm::Align alignment_;
  int height_, width_;
  llvm::Value *from_, *to_, *from_stride_, *to_stride_, *rows_, *columns_;
};

}  // namespace

void emit_statement(FunctionContext& context, const Transpose& transpose) {
  TransposeEmitter(context, transpose).emit();
}

}  // namespace weft::codegen

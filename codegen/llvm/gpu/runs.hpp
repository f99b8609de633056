#pragma once

#include <vector>

#include "codegen/llvm/gpu/iteration.hpp"

namespace weft::codegen::gpu {

/// Lets a thread take neighbouring elements along a variable with wide loads and stores, where memory is aligned.
class Runs {
 public:
  /// For the values that `roots` and `stores` need. A run starts at a multiple of `length`, which is a power of two.
  Runs(KernelContext& context, const Body& body, std::vector<ValueId> roots, const std::vector<Store>& stores,
       const Loop& along, int length);

  /// Whether the loop is made of whole runs, and all are aligned. Every thread gets the same answer.
  [[nodiscard]] llvm::Value* condition() const { return condition_; }
  /// The narrowest run in which each wide access takes a single instruction.
  [[nodiscard]] static int natural_length(const KernelContext& context, const Body& body,
                                          const std::vector<Store>& stores, Variable along);

  /// Calls `visit` for each element of the run from `first`, with the variable bound and the wide loads done.
  void for_each(const Iteration& known, Int first, llvm::function_ref<void(int, Iteration&)> visit) const;
  /// Takes one store of each element. They share the condition of the first.
  void store(const std::vector<PendingStore>& stores) const;

 private:
  KernelContext& context_;
  const Body& body_;
  Variable along_;
  int length_;
  std::vector<Access> wide_;
  llvm::Value* condition_;
};

}  // namespace weft::codegen::gpu

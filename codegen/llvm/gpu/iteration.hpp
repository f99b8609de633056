#pragma once

#include <vector>

#include "codegen/llvm/gpu/kernel_context.hpp"

namespace weft::codegen::gpu {

/// A store whose value and address are ready. A thread issues all its loads before any of these, since the compiler
/// could not move a load past a store that might overlap it.
struct PendingStore {
  void emit(KernelContext& context) const;

  const Store* store;
  llvm::Value* address;
  llvm::Value* value;
  llvm::Value* condition;
};

/// One thread's values of a body, each emitted when it is first needed, at the variables that are bound then. A copy
/// keeps those so far.
class Iteration {
 public:
  Iteration(KernelContext& context, const Body& body, Values states = {});

  llvm::Value* operator[](ValueId id);
  void set(ValueId id, llvm::Value* value) { values_[id] = value; }
  void set_states(Values states) { states_ = std::move(states); }
  /// From now on, shares its loads with the same step of other folds. See Fold::is_held.
  void hold_as(int step) { held_step_ = step; }
  /// Emits the gathered positions that an access needs.
  void prepare(const Access& access);
  /// Emits what the roots need that depends neither on the variable nor on a state.
  void emit_invariants(Variable variable, const std::vector<ValueId>& roots);
  [[nodiscard]] PendingStore pending(const Store& store, llvm::Value* condition);

 private:
  llvm::Value* emit(const Value& value);
  llvm::Value* load(const Access& access);

  KernelContext* context_;
  const Body* body_;
  Values states_;
  std::optional<int> held_step_;
  std::vector<llvm::Value*> values_;
};

}  // namespace weft::codegen::gpu

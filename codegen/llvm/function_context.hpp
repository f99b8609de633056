#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/IRBuilder.h>

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

using Values = llvm::SmallVector<llvm::Value*, 4>;

/// The state of emitting one nest's function: its arguments, the loop variables in scope, and control flow.
class FunctionContext {
 public:
  /// Starts the body of a function of type runtime::NestFunction.
  FunctionContext(llvm::Function& function, const LoopPlan& loop_plan, const runtime::Target& cpu);
  FunctionContext(const FunctionContext&) = delete;
  FunctionContext& operator=(const FunctionContext&) = delete;
  virtual ~FunctionContext() = default;

  /// In registers, where a bool is one bit.
  [[nodiscard]] llvm::Type* type_of(DType dtype, int lanes = 1);
  /// In memory, where it is a byte.
  [[nodiscard]] llvm::Type* stored_type_of(DType dtype, int lanes = 1);
  [[nodiscard]] llvm::Constant* constant(DType dtype, std::uint64_t bits, int lanes = 1);
  [[nodiscard]] llvm::Value* integer(std::int64_t value) { return builder.getInt64(static_cast<std::uint64_t>(value)); }

  void bind(Variable variable, llvm::Value* value) { variables_[variable] = {value, preheaders_.size()}; }
  /// Gives a gathered position its value: one scalar, or one value for each vector.
  void bind(const Index& gathered, Values values) { subscripts_[gathered] = {std::move(values), preheaders_.size()}; }
  /// Chooses the lane of those vectors that indices see from now on.
  void choose_lane(std::size_t vector, int lane) { lane_ = {vector, lane}; }
  llvm::Value* index(const Index& index);
  llvm::Value* min(llvm::Value* a, llvm::Value* b);
  /// The value in one of the call's slots.
  virtual llvm::Value* argument(int slot, llvm::Type* type);
  /// The scalar operand in one of them.
  llvm::Value* scalar(int slot, DType dtype) { return to_register(dtype, argument(slot, stored_type_of(dtype))); }
  llvm::Value* address_of(const Access& access);
  llvm::Value* load(llvm::Value* address, DType dtype);
  /// From its form in memory, for any number of lanes.
  llvm::Value* to_register(DType dtype, llvm::Value* stored);
  /// Stack memory for one vector of any width.
  llvm::Value* vector_buffer();
  /// Stack memory for a bool that is false when the function starts.
  llvm::Value* new_flag();

  /// Addresses and sizes that are first needed from now on are computed here, outside the loops that follow.
  void hoist_here();

  /// for (i = begin; i < end; i += step) carried = body(i, carried), and only while `goes_on(carried)`
  Values loop(llvm::Value* begin, llvm::Value* end, std::int64_t step, Values carried,
              llvm::function_ref<Values(llvm::Value*, const Values&)> body,
              llvm::function_ref<llvm::Value*(const Values&)> goes_on = nullptr);
  /// Binds the loop's variable for `body`.
  void loop(const Loop& loop, llvm::function_ref<void()> body);
  void loops(llvm::ArrayRef<Loop> nested, llvm::function_ref<void()> body);
  /// condition ? then() : otherwise()
  Values branch(llvm::Value* condition, llvm::function_ref<Values()> then, llvm::function_ref<Values()> otherwise,
                bool is_rare = false);
  void either(llvm::Value* condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise);
  void when(llvm::Value* condition, llvm::function_ref<void()> body) {
    either(condition, body, [] {});
  }

  llvm::IRBuilder<> builder;
  const LoopPlan& plan;
  const runtime::Target& target;

 protected:
  llvm::BasicBlock* new_block(const char* name);

 private:
  struct Binding {
    llvm::Value* value;
    std::size_t depth;  ///< The loops that were open when it was bound.
  };

  struct Subscript {
    Values values;
    std::size_t depth;
  };

  virtual llvm::Value* symbol(int number);
  virtual llvm::Value* base_of(const Array& array);
  llvm::Value* gathered(const std::shared_ptr<const Atom>& atom);
  llvm::Value* product(const Index::Term& term);
  /// How many of the open loops the term must be inside.
  [[nodiscard]] std::size_t depth_of(const Index::Term& term) const;
  llvm::Value* atom(const std::shared_ptr<const Atom>& atom);
  llvm::Value* hoisted(llvm::Value*& cached, llvm::function_ref<llvm::Value*()> compute);

  llvm::Function& function_;
  llvm::BasicBlock* hoist_block_ = nullptr;
  std::size_t hoist_depth_ = 0;
  std::vector<llvm::BasicBlock*> preheaders_;  ///< The block before each open loop.
  std::map<Variable, Binding> variables_;
  std::map<Index, Subscript> subscripts_;
  std::pair<std::size_t, int> lane_;
  std::map<std::shared_ptr<const Atom>, llvm::Value*> hoisted_atoms_;
  std::map<ArrayId, llvm::Value*> bases_;
  llvm::Value* vector_buffer_ = nullptr;
};

}  // namespace weft::codegen

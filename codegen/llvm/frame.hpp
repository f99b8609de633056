#pragma once

#include <vector>

#include <llvm/ADT/ArrayRef.h>

#include "codegen/llvm/function_context.hpp"
#include "codegen/llvm/memory.hpp"

namespace weft::codegen {

/// The vectors of one iteration. None stands for a scalar iteration.
using Vectors = llvm::ArrayRef<Vector>;

/// The emitted values of a body. A value that is the same in all lanes is computed as a scalar.
class Frame {
 public:
  /// A value's level is the number of `loops`, from the outermost, that it must be inside. States are inside all.
  Frame(FunctionContext& context, const Body& body, llvm::ArrayRef<Variable> loops, int lanes);

  /// Sets the states that the next values see: for each state a scalar, or one value for each vector.
  void set_states(std::vector<Values> states) { states_ = std::move(states); }

  /// Has the next values see a variable that many steps further on.
  void look_ahead(Variable variable, std::int64_t steps) { ahead_ = {variable, steps}; }
  /// Emits the values of one level. Given `roots`, it emits only those that the roots need.
  void emit(int level, Vectors vectors, llvm::ArrayRef<ValueId> roots = {});

  [[nodiscard]] int level_of(ValueId id) const { return levels_[id]; }
  [[nodiscard]] llvm::Value* scalar(ValueId id) const { return emitted_[id].scalar; }
  /// The value in each of `count` vectors, or as a scalar if that is 0.
  [[nodiscard]] Values get(ValueId id, std::size_t count) const;

 private:
  struct Emitted {
    llvm::Value* scalar = nullptr;  ///< Null if the lanes differ.
    Values vectors;                 ///< For a scalar, its one broadcast.
  };

  Emitted uniform(llvm::Value* scalar);
  Emitted emit_value(Value value, Vectors vectors);
  Emitted emit_apply(const Value& value);

  FunctionContext& context_;
  const Body& body_;
  int lanes_;
  std::vector<int> levels_;
  std::pair<Variable, std::int64_t> ahead_{};
  std::vector<Values> states_;
  std::vector<Emitted> emitted_;
};

}  // namespace weft::codegen

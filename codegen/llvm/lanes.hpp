#pragma once

// Indices in the lanes of one vector.

#include "codegen/llvm/function_context.hpp"

namespace weft::codegen {

/// One vector of a loop.
struct Vector {
  Variable variable;
  int lanes;
  llvm::Value* counter;
  std::int64_t shift;             ///< Lane 0 is at `counter + shift`.
  llvm::Value* active = nullptr;  ///< How many lanes are inside the loop, if not all.
  std::int64_t period = 1;        ///< The counter is a multiple of it.
  std::size_t number = 0;         ///< Among the vectors that are emitted together.
};

/// 0, 1, 2 and so on.
[[nodiscard]] llvm::Constant* lane_numbers(llvm::Type* element, int lanes);

/// The index in lane 0, in terms of the loop's counter.
[[nodiscard]] Index shifted(const Index& index, const Vector& vector);

/// The index in each lane, where the counter is a constant or has a period, and otherwise none. An idle lane stands in
/// for the last active one. The variable then counts periods, until it is bound again.
[[nodiscard]] std::vector<Index> enter_period(FunctionContext& context, const Index& index, const Vector& vector);

/// How far a lane is from the first. An idle one stands in for the last active one.
[[nodiscard]] llvm::Value* distance_of(FunctionContext& context, const Vector& vector, int lane);

/// Has indices take their values in one lane from now on.
void enter_lane(FunctionContext& context, const Vector& vector, int lane);

/// Whether an index that has a usual stride grows evenly over the lanes of a whole vector.
[[nodiscard]] llvm::Value* emit_is_even(FunctionContext& context, const Index& index, const Vector& vector);

/// Whether the index is negative, in each lane.
[[nodiscard]] llvm::Value* emit_is_negative(FunctionContext& context, const Index& index, const Vector& vector);

/// The index in each lane.
[[nodiscard]] llvm::Value* emit_positions(FunctionContext& context, const Index& index, DType dtype,
                                          const Vector& vector);
/// Which lanes of a partial vector are active, as a compare of elements of `size` bytes.
[[nodiscard]] llvm::Value* emit_mask(FunctionContext& context, const Vector& vector, int size);

}  // namespace weft::codegen

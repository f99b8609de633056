#pragma once

#include "codegen/llvm/frame.hpp"

namespace weft::codegen {

/// Emits a sweep's fold for one iteration of its loops, whose values `frame` holds. `across` are that iteration's
/// vectors, if the lanes run along one of those loops. Returns the frame of the fold's `finish`, fully emitted. It
/// calls `store_each_step` once `frame` holds the values of a step.
[[nodiscard]] Frame emit_fold(FunctionContext& context, const Sweep& sweep, Frame& frame, Vectors across,
                              llvm::function_ref<void(Vectors)> store_each_step);

}  // namespace weft::codegen

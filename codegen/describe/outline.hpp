#pragma once

#include "codegen/ir/loops.hpp"
#include "runtime/plan/compiler.hpp"

namespace weft::codegen {

/// What `explain` says about a plan that may use so many threads. The text is of one kernel, or of all if that is
/// `absent`. With symbols in the plan, the sizes are 0.
[[nodiscard]] runtime::Outline outline_of(const LoopPlan& plan, int threads, int kernel);

}  // namespace weft::codegen

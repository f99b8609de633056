#pragma once

#include "codegen/ir/loops.hpp"

namespace weft::codegen {

/// In a nest whose products skip what a mask hides, many vectors that `exp` takes are all -inf. It then tests for that.
void skip_masked_exps(LoopPlan& plan);

}  // namespace weft::codegen

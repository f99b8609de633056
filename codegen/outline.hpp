#pragma once

#include "codegen/ir/loops.hpp"
#include "runtime/dispatch/compiler.hpp"

namespace weft::codegen {

/// What `explain` says about a plan without symbols.
///
/// A kernel is one pass over the data: a nest, together with the small nests that prepare for it or finish it, such as
/// the one that adds up the blocks of a long sum.
[[nodiscard]] runtime::Outline outline_of(const LoopPlan& plan);

}  // namespace weft::codegen

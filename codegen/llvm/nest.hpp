#pragma once

#include <string>

#include <llvm/IR/Module.h>

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Adds the nest to the module, as a function of type runtime::NestFunction.
llvm::Function& emit_nest(llvm::Module& module, const std::string& name, const LoopPlan& plan, const Nest& nest,
                          const runtime::Target& target);

}  // namespace weft::codegen

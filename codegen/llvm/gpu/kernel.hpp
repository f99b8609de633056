#pragma once

#include <string_view>
#include <vector>

#include <llvm/IR/Module.h>

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"
#include "runtime/plan/gpu_code.hpp"

namespace weft::codegen::gpu {

/// Adds a kernel for each nest that is not left to the host. The result has an entry for every nest.
std::vector<runtime::GpuKernel> emit_kernels(llvm::Module& module, std::string_view plan_name, const LoopPlan& plan,
                                             const runtime::Target& target);

}  // namespace weft::codegen::gpu

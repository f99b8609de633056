#include "codegen/llvm/backend.hpp"

#include <fmt/format.h>

#include "codegen/llvm/gpu/kernel.hpp"
#include "codegen/llvm/gpu/mend_ptx.hpp"
#include "codegen/llvm/machine.hpp"
#include "codegen/llvm/nest.hpp"

namespace weft::codegen {

std::string nest_symbol(std::string_view plan_name, std::size_t nest) { return fmt::format("{}_{}", plan_name, nest); }

std::string emit(const LoopPlan& plan, std::string_view plan_name, const runtime::Target& target, Format format,
                 Frames frames) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = make_module(context, target, format);
  std::size_t count = 0;
  for_each_nest(plan, [&](const LoopPlan& own, const Nest& nest) {
    llvm::Function& function = emit_nest(*module, nest_symbol(plan_name, count++), own, nest, target);
    if (frames == Frames::Bare) return;
    function.addFnAttr("frame-pointer", "all");
    function.setUWTableKind(llvm::UWTableKind::Async);
  });
  return compile_module(*module, target, format);
}

runtime::GpuCode emit_for_gpu(const LoopPlan& plan, std::string_view plan_name, const runtime::Target& target,
                              Format format) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = make_module(context, target, format);
  std::vector<runtime::GpuKernel> kernels = gpu::emit_kernels(*module, plan_name, plan, target);
  return {gpu::mend_ptx(compile_module(*module, target, format)), std::move(kernels)};
}

}  // namespace weft::codegen

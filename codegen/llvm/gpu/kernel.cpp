#include "codegen/llvm/gpu/kernel.hpp"

#include <algorithm>

#include "codegen/llvm/backend.hpp"
#include "codegen/llvm/gpu/steps.hpp"

namespace weft::codegen::gpu {
namespace {

void emit_step(KernelContext& context, const Step& step) {
  if (const auto* const product = std::get_if<SharedProduct>(&step)) return emit_product(context, *product);
  const auto& sweep = std::get<Sweep>(step);
  if (!sweep.fold) return emit_map(context, sweep);
  (sweep.fold->is_scan ? emit_scan : emit_fold)(context, sweep, *sweep.fold);
}

runtime::GpuKernel emit_kernel(llvm::Module& module, const std::string& name, const LoopPlan& plan, const Nest& nest,
                               const runtime::Target& target) {
  llvm::IRBuilder<> types(module.getContext());
  auto& function = *llvm::Function::Create(llvm::FunctionType::get(types.getVoidTy(), {types.getPtrTy()}, false),
                                           llvm::Function::ExternalLinkage, name, module);
  function.setCallingConv(llvm::CallingConv::PTX_Kernel);
  function.setDoesNotThrow();
  function.setConvergent();
  function.getArg(0)->setName("words");

  KernelContext context(function, plan, nest, target);
  context.bind_iteration(nest.tiles, context.block(), true);
  for (const Block& block : nest.blocks) {
    if (&block != nest.blocks.data()) context.barrier();
    context.loops(block.loops, [&] {
      for (const Step& step : block.steps) {
        if (&step == &block.steps.back() && block.steps.size() > 1) context.barrier();  // The others prepare it.
        emit_step(context, step);
      }
    });
  }
  context.builder.CreateRetVoid();

  llvm::Type* const words = llvm::ArrayType::get(types.getInt64Ty(), context.words().size());
  function.addParamAttr(0, llvm::Attribute::getWithByValType(module.getContext(), words));
  function.addParamAttr(0, llvm::Attribute::getWithAlignment(module.getContext(), llvm::Align(8)));
  return {name, context.words()};
}

}  // namespace

std::vector<runtime::GpuKernel> emit_kernels(llvm::Module& module, std::string_view plan_name, const LoopPlan& plan,
                                             const runtime::Target& target) {
  std::vector<runtime::GpuKernel> kernels;
  for (const Nest& nest : plan.nests) {
    kernels.push_back(nest.call ? runtime::GpuKernel()
                                : emit_kernel(module, nest_symbol(plan_name, kernels.size()), plan, nest, target));
  }
  return kernels;
}

}  // namespace weft::codegen::gpu

#include "codegen/llvm/gpu/kernel.hpp"

#include <algorithm>

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/llvm/backend.hpp"
#include "codegen/llvm/gpu/statements.hpp"

namespace weft::codegen::gpu {
namespace {

void emit_statement(KernelContext& context, const Statement& statement) {
  if (const auto* const product = std::get_if<SharedProduct>(&statement)) return emit_product(context, *product);
  if (const auto* const collective = std::get_if<Collective>(&statement))
    return std::visit([&](const auto& method) { emit_method(context, *collective, method); }, collective->method);
  const auto& sweep = std::get<Sweep>(statement);
  if (!sweep.fold) return emit_map(context, sweep);
  (sweep.fold->is_scan ? emit_scan : emit_fold)(context, sweep, *sweep.fold);
}

/// Tells the assembler how many threads a large block has, or it might give them more registers than a block can have.
void declare_threads(llvm::Function& function, int threads) {
  if (threads <= usual_threads) return;
#if LLVM_VERSION_MAJOR >= 21
  function.addFnAttr("nvvm.maxntid", std::to_string(threads));
#else
  llvm::LLVMContext& context = function.getContext();
  llvm::Metadata* const fields[] = {
      llvm::ValueAsMetadata::get(&function), llvm::MDString::get(context, "maxntidx"),
      llvm::ValueAsMetadata::get(llvm::IRBuilder<>(context).getInt32(static_cast<std::uint32_t>(threads)))};
  function.getParent()->getOrInsertNamedMetadata("nvvm.annotations")->addOperand(llvm::MDNode::get(context, fields));
#endif
}

llvm::Value* draw_ticket(KernelContext& context, const Nest& nest) {
  const Array first_word{.home = Array::Home::Scratch};
  llvm::Value* const shared = context.base_of(first_word);
  context.when(context.thread().equals(0), [&] {
    context.store_run(shared, DType::UInt64,
                      {context.builder.CreateAtomicRMW(llvm::AtomicRMWInst::Add, context.address_of(nest.tickets),
                                                       context.integer(1), {}, llvm::AtomicOrdering::Monotonic)});
  });
  context.barrier();
  llvm::Value* const ticket = context.load(shared, DType::UInt64);
  context.barrier();
  return ticket;
}

void start_tile(KernelContext& context, const Nest& nest) {
  for (const ArrayId guard : nest.guards) context.leave_if(context.of(context.load_run({guard}, 1)[0]).equals(0));
  if (nest.rounds)
    context.bind(nest.rounds->variable, context.argument(runtime::GpuKernel::round_word, context.builder.getInt64Ty()));
  context.bind_iteration(nest.tiles, nest.tickets.array != absent ? draw_ticket(context, nest) : context.block(), true);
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
  declare_threads(function, nest.threads);

  KernelContext context(function, plan, nest, target);
  start_tile(context, nest);
  for (const Block& block : nest.blocks) {
    if (&block != nest.blocks.data()) context.barrier();
    context.loops(block.loops, [&] {
      for (const Statement& statement : block.statements) {
        if (&statement == &block.statements.back() && block.statements.size() > 1)
          context.barrier();  // The others prepare it.
        emit_statement(context, statement);
      }
    });
  }
  context.builder.CreateRetVoid();

  llvm::Type* const words = llvm::ArrayType::get(types.getInt64Ty(), context.words().size());
  function.addParamAttr(0, llvm::Attribute::getWithByValType(module.getContext(), words));
  function.addParamAttr(0, llvm::Attribute::getWithAlignment(module.getContext(), llvm::Align(8)));
  return {name,
          context.words(),
          nest.threads,
          static_cast<int>(nest.scratch_bytes.estimate()),
          std::ranges::count(context.words(), runtime::GpuKernel::report_word) > 0,
          nest.product};
}

}  // namespace

std::vector<runtime::GpuKernel> emit_kernels(llvm::Module& module, std::string_view plan_name, const LoopPlan& plan,
                                             const runtime::Target& target) {
  std::vector<runtime::GpuKernel> kernels;
  for_each_nest(plan, [&](const LoopPlan& own, const Nest& nest) {
    kernels.push_back(emit_kernel(module, nest_symbol(plan_name, kernels.size()), own, nest, target));
  });
  return kernels;
}

}  // namespace weft::codegen::gpu

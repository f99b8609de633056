#include "codegen/llvm/gpu/kernel_context.hpp"

#include <algorithm>
#include <ranges>

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/ir/gpu_limits.hpp"

namespace weft::codegen::gpu {
namespace {

char constraint_for(const llvm::Type* type) {
  if (type->isFloatTy()) return 'f';
  return type->isIntegerTy(1) ? 'b' : type->isIntegerTy(16) ? 'h' : type->isIntegerTy(32) ? 'r' : 'l';
}

}  // namespace

KernelContext::KernelContext(llvm::Function& function, const LoopPlan& loop_plan, const Nest& nest,
                             const runtime::Target& gpu)
    : FunctionContext(function, loop_plan, gpu),
      kernel_(function),
      threads_(nest.threads),
      thread_(special_register("llvm.nvvm.read.ptx.sreg.tid.x", static_cast<std::uint32_t>(nest.threads))),
      block_(special_register("llvm.nvvm.read.ptx.sreg.ctaid.x", INT32_MAX)),
      written_(arrays_written_by(nest)) {}

Int KernelContext::special_register(const char* name, std::uint32_t limit) {
  llvm::CallInst* const call = builder.CreateCall(kernel_.getParent()->getOrInsertFunction(name, builder.getInt32Ty()));
  call->setMetadata(llvm::LLVMContext::MD_range,
                    llvm::MDBuilder(builder.getContext()).createRange(llvm::APInt(32, 0), llvm::APInt(32, limit)));
  return of(builder.CreateZExt(call, builder.getInt64Ty()));
}

Int KernelContext::lane() const { return thread_.narrow() & (warp_threads - 1); }

llvm::Value* KernelContext::both(llvm::Value* a, llvm::Value* b) {
  if (const auto* const known = llvm::dyn_cast<llvm::ConstantInt>(a)) return known->isOne() ? b : a;
  return llvm::isa<llvm::ConstantInt>(b) ? both(b, a) : builder.CreateAnd(a, b);
}

void KernelContext::bind_iteration(llvm::ArrayRef<Loop> loops, llvm::Value* number, bool is_narrow) {
  // A GPU divides 32 bits several times faster than 64.
  llvm::Type* const type = is_narrow ? builder.getInt32Ty() : builder.getInt64Ty();
  for (const Loop& loop : std::views::reverse(loops)) {
    if (&loop == &loops.front()) return bind(loop.variable, number);
    llvm::Value* const extent = builder.CreateTrunc(index(loop.extent), type);
    llvm::Value* const dividend = builder.CreateTrunc(number, type);
    llvm::Value* const quotient = builder.CreateUDiv(dividend, extent);
    llvm::Value* const rest = builder.CreateSub(dividend, builder.CreateMul(quotient, extent));
    bind(loop.variable, builder.CreateZExt(rest, builder.getInt64Ty()));
    number = builder.CreateZExt(quotient, builder.getInt64Ty());
  }
}

void KernelContext::strided_loop(llvm::Value* begin, const Index& end, std::int64_t step,
                                 llvm::function_ref<void(llvm::Value*)> body) {
  if (end == step) return body(begin);
  if (end.upper_bound().value_or(INT64_MAX) <= step)
    return when(builder.CreateICmpSLT(begin, index(end)), [&] { body(begin); });
  // Not `loop`, which would keep a part of each address in registers. The assembler knows how many it can spare.
  const auto is_within = [&](const Values& counter) { return of(counter[0]) < of(end); };
  repeat_while({begin}, is_within, [&](const Values& counter) {
    body(counter[0]);
    return Values{of(counter[0]) + step};
  });
}

Values KernelContext::repeat_while(Values carried, llvm::function_ref<llvm::Value*(const Values&)> goes_on,
                                   llvm::function_ref<Values(const Values&)> body) {
  llvm::BasicBlock* const before = builder.GetInsertBlock();
  llvm::BasicBlock* const header = new_block("while");
  llvm::BasicBlock* const inside = new_block("again");
  llvm::BasicBlock* const after = new_block("done");
  builder.CreateBr(header);
  builder.SetInsertPoint(header);
  for (llvm::Value*& value : carried) {
    llvm::PHINode* const phi = builder.CreatePHI(value->getType(), 2);
    phi->addIncoming(std::exchange(value, phi), before);
  }
  builder.CreateCondBr(goes_on(carried), inside, after);
  builder.SetInsertPoint(inside);
  const Values next = body(carried);
  for (std::size_t i = 0; i < next.size(); ++i)
    llvm::cast<llvm::PHINode>(carried[i])->addIncoming(next[i], builder.GetInsertBlock());
  builder.CreateBr(header);
  builder.SetInsertPoint(after);
  return carried;
}

void KernelContext::leave_if(llvm::Value* condition) {
  llvm::BasicBlock* const end = new_block("leave");
  llvm::BasicBlock* const rest = new_block("stay");
  builder.CreateCondBr(condition, end, rest);
  llvm::IRBuilder<>(end).CreateRetVoid();
  builder.SetInsertPoint(rest);
}

Values KernelContext::instruction(std::string_view text, llvm::ArrayRef<llvm::Type*> results, const Values& operands,
                                  bool touches_memory) {
  std::string constraints;
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Type* const type : results) constraints += {'=', constraint_for(type), ','};
  for (const llvm::Value* const operand : operands)
    constraints += {constraint_for(types.emplace_back(operand->getType())), ','};
  if (touches_memory) constraints += "~{memory},";
  constraints.pop_back();
  llvm::Type* const result = results.empty()       ? builder.getVoidTy()
                             : results.size() == 1 ? results[0]
                                                   : llvm::StructType::get(builder.getContext(), results);
  const bool is_shared = touches_memory || text.find(".sync") != std::string_view::npos;
  llvm::CallInst* const call = builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(result, types, false), text, constraints, is_shared), operands);
  if (is_shared) call->setConvergent();
  if (!is_shared) call->setDoesNotAccessMemory();
  Values values;
  for (unsigned i = 0; i < results.size(); ++i)
    values.push_back(results.size() == 1 ? call : builder.CreateExtractValue(call, i));
  return values;
}

// The intrinsic for it changes between the LLVM versions that weft supports.
void KernelContext::barrier() { instruction("bar.sync 0;", {}, {}, true); }

Int KernelContext::count_in_warp(llvm::Value* condition) {
  llvm::Value* const votes = instruction("vote.sync.ballot.b32 $0, $1, -1;", {builder.getInt32Ty()}, {condition})[0];
  return of(builder.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, votes));
}

llvm::Value* KernelContext::shuffle(Shuffle kind, llvm::Value* value, Int lanes) {
  constexpr const char* names[] = {"llvm.nvvm.shfl.sync.down.i32", "llvm.nvvm.shfl.sync.up.i32",
                                   "llvm.nvvm.shfl.sync.idx.i32", "llvm.nvvm.shfl.sync.bfly.i32"};
  llvm::Type* const word = builder.getInt32Ty();
  const llvm::FunctionCallee callee =
      kernel_.getParent()->getOrInsertFunction(names[static_cast<int>(kind)], word, word, word, word, word);
  const auto passed = [&](llvm::Value* part, llvm::Type* type) {
    llvm::Value* const last_lane = builder.getInt32(kind == Shuffle::Up ? 0 : warp_threads - 1);
    llvm::Value* const all_lanes = builder.getInt32(UINT32_MAX);
    return builder.CreateZExtOrTrunc(builder.CreateCall(callee, {all_lanes, builder.CreateZExtOrTrunc(part, word),
                                                                 of(builder.getInt32(0)) + lanes, last_lane}),
                                     type);
  };
  llvm::IntegerType* const type = builder.getIntNTy(value->getType()->getScalarSizeInBits());
  llvm::Value* const bits = builder.CreateBitCast(value, type);
  llvm::Value* result = passed(bits, type);
  if (type->getBitWidth() > 32)
    result = builder.CreateOr(result, builder.CreateShl(passed(builder.CreateLShr(bits, 32), type), 32));
  return builder.CreateBitCast(result, value->getType());
}

}  // namespace weft::codegen::gpu

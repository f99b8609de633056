#include "codegen/llvm/arithmetic.hpp"

#include <algorithm>
#include <vector>

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>

#include "core/process/check.hpp"
#include "graph/math/halves.hpp"

namespace weft::codegen {
namespace {

/// LLVM's instruction selection takes a lane that it knows to be 0 / 0 for zero, and drops the select that would clear
/// its NaN. The fence hides the dividend's lanes from that, and emits no instruction.
llvm::Value* divide(FunctionContext& context, llvm::Value* dividend, llvm::Value* divisor) {
  llvm::IRBuilder<>& builder = context.builder;
  const auto is_never_zero = [](const llvm::Value* value) {
    const auto* const constant = llvm::dyn_cast<llvm::Constant>(value);
    return constant != nullptr && constant->isFiniteNonZeroFP();
  };
  const bool is_safe = context.target.is_gpu() || !dividend->getType()->isVectorTy() || is_never_zero(dividend) ||
                       is_never_zero(divisor);
  return builder.CreateFDiv(is_safe ? dividend : builder.CreateArithmeticFence(dividend, dividend->getType()), divisor);
}

using llvm::CmpInst;
using llvm::Instruction;
namespace Intrinsic = llvm::Intrinsic;

llvm::Value* emit_comparison(llvm::IRBuilder<>& builder, Op op, DType dtype, llvm::Value* a, llvm::Value* b) {
  const auto compare = [&](CmpInst::Predicate floats, CmpInst::Predicate with_sign, CmpInst::Predicate without) {
    return builder.CreateCmp(is_float(dtype) ? floats : is_signed(dtype) ? with_sign : without, a, b);
  };
  switch (op) {
    case Op::Equal: return compare(CmpInst::FCMP_OEQ, CmpInst::ICMP_EQ, CmpInst::ICMP_EQ);
    case Op::NotEqual: return compare(CmpInst::FCMP_UNE, CmpInst::ICMP_NE, CmpInst::ICMP_NE);
    case Op::Less: return compare(CmpInst::FCMP_OLT, CmpInst::ICMP_SLT, CmpInst::ICMP_ULT);
    default: return compare(CmpInst::FCMP_OLE, CmpInst::ICMP_SLE, CmpInst::ICMP_ULE);
  }
}

llvm::Value* emit_cast(llvm::IRBuilder<>& builder, math::Signature signature, llvm::Value* x, llvm::Type* type) {
  if (signature.result == DType::Bool) {
    return emit_comparison(builder, Op::NotEqual, signature.operand, x, llvm::Constant::getNullValue(x->getType()));
  }
  // A float16 is held as its bits, and is LLVM's `half` only on its way to or from a float.
  llvm::Type* const half = type->getWithNewType(builder.getHalfTy());
  if (signature.operand == DType::Float16) return builder.CreateFPExt(builder.CreateBitCast(x, half), type);
  if (signature.result == DType::Float16) return builder.CreateBitCast(builder.CreateFPTrunc(x, half), type);
  return builder.CreateCast(
      llvm::CastInst::getCastOpcode(x, is_signed(signature.operand), type, is_signed(signature.result)), x, type);
}

/// No instruction carries a fast-math or a no-wrap flag, so LLVM may not change any result.
llvm::Value* emit_primitive(FunctionContext& context, math::Signature signature, const Values& x, int lanes) {
  llvm::IRBuilder<>& builder = context.builder;
  const DType dtype = signature.operand;
  const auto binary = [&](Instruction::BinaryOps floats, Instruction::BinaryOps integers) {
    return builder.CreateBinOp(is_float(dtype) ? floats : integers, x[0], x[1]);
  };
  const auto intrinsic = [&](Intrinsic::ID id) { return builder.CreateIntrinsic(x[0]->getType(), id, x); };
  switch (signature.op) {
    case Op::Add: return binary(Instruction::FAdd, Instruction::Add);
    case Op::Subtract: return binary(Instruction::FSub, Instruction::Sub);
    case Op::Multiply: return binary(Instruction::FMul, Instruction::Mul);
    case Op::Divide: return divide(context, x[0], x[1]);
    case Op::Negative: return is_float(dtype) ? builder.CreateFNeg(x[0]) : builder.CreateNeg(x[0]);
    case Op::Sqrt: return intrinsic(Intrinsic::sqrt);
    case Op::Fma: return intrinsic(Intrinsic::fma);
    case Op::Abs: return intrinsic(Intrinsic::fabs);
    case Op::Floor: return intrinsic(Intrinsic::floor);
    case Op::Ceil: return intrinsic(Intrinsic::ceil);
    case Op::Trunc: return intrinsic(Intrinsic::trunc);
    case Op::Round: return intrinsic(Intrinsic::roundeven);
    case Op::BitwiseAnd: return builder.CreateAnd(x[0], x[1]);
    case Op::BitwiseOr: return builder.CreateOr(x[0], x[1]);
    case Op::BitwiseXor: return builder.CreateXor(x[0], x[1]);
    case Op::BitwiseInvert: return builder.CreateNot(x[0]);
    case Op::Equal:
    case Op::NotEqual:
    case Op::Less:
    case Op::LessEqual: return emit_comparison(builder, signature.op, dtype, x[0], x[1]);
    case Op::Where: return builder.CreateSelect(x[0], x[1], x[2]);
    case Op::PickLess: return builder.CreateSelect(emit_comparison(builder, Op::Less, dtype, x[0], x[1]), x[0], x[1]);
    case Op::PickGreater:
      return builder.CreateSelect(emit_comparison(builder, Op::Less, dtype, x[1], x[0]), x[0], x[1]);
    case Op::Cast:
    case Op::ConvertInRange: return emit_cast(builder, signature, x[0], context.type_of(signature.result, lanes));
    case Op::Bitcast: return builder.CreateBitCast(x[0], context.type_of(signature.result, lanes));
    case Op::ShiftLeftInRange: return builder.CreateShl(x[0], x[1]);
    case Op::ShiftRightInRange:
      return is_signed(dtype) ? builder.CreateAShr(x[0], x[1]) : builder.CreateLShr(x[0], x[1]);
    case Op::QuotientInRange: return is_signed(dtype) ? builder.CreateSDiv(x[0], x[1]) : builder.CreateUDiv(x[0], x[1]);
    default: runtime::fail("an op is neither a primitive nor a recipe");
  }
}

/// The lanes from `first` on, as a value of `count` lanes. The last one repeats if there are too few.
llvm::Value* lanes_from(llvm::IRBuilder<>& builder, llvm::Value* value, int lanes, int first, int count) {
  if (lanes == count) return value;
  if (lanes == 1) return builder.CreateVectorSplat(static_cast<unsigned>(count), value);
  if (count == 1) return builder.CreateExtractElement(value, static_cast<std::uint64_t>(first));
  llvm::SmallVector<int, 16> mask;
  for (int lane = first; lane < first + count; ++lane) mask.push_back(std::min(lane, lanes - 1));
  return builder.CreateShuffleVector(value, mask);
}

Values emit_recipe(FunctionContext& context, const math::Recipe& recipe, llvm::ArrayRef<Values> operands, int lanes);

llvm::Value* emit_call(FunctionContext& context, math::Routine routine, DType dtype,
                       llvm::ArrayRef<llvm::Value*> operands, int lanes) {
  if (context.target.is_gpu())
    return emit_recipe(context, math::portable_recipe(routine, dtype), {{operands.front()}, {operands.back()}}, 1)[0];
  llvm::IRBuilder<>& builder = context.builder;
  const math::Symbol symbol = math::symbol_of(routine, dtype, context.target);
  llvm::Type* const type = context.type_of(dtype, symbol.lanes);
  const llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbol.name, llvm::FunctionType::get(type, std::vector(operands.size(), type), false));
  const auto call_from = [&](int first) {
    Values arguments;
    for (llvm::Value* operand : operands) arguments.push_back(lanes_from(builder, operand, lanes, first, symbol.lanes));
    llvm::CallInst* const call = builder.CreateCall(callee, arguments);
    call->setDoesNotThrow();
    call->addFnAttr(llvm::Attribute::NoBuiltin);  // LLVM's own idea of a function may round differently.
    return call;
  };
  if (lanes <= symbol.lanes) return lanes_from(builder, call_from(0), symbol.lanes, 0, lanes);
  llvm::Value* result = llvm::PoisonValue::get(context.type_of(dtype, lanes));
  for (int first = 0; first < lanes; first += symbol.lanes) {
    llvm::Value* const part = call_from(first);
    for (int lane = 0; lane < symbol.lanes; ++lane) {
      result = builder.CreateInsertElement(result, lanes_from(builder, part, symbol.lanes, lane, 1),
                                           static_cast<std::uint64_t>(first) + lane);
    }
  }
  return result;
}

llvm::Value* emit_call_if(FunctionContext& context, const math::RecipeStep& step, const Values& x, int lanes) {
  const auto with_call = [&] {
    llvm::Value* const called = emit_call(context, step.routine, step.dtype, llvm::ArrayRef(x).drop_front(2), lanes);
    return Values{context.builder.CreateSelect(x[0], called, x[1])};
  };
  return context.branch(emit_any(context, x[0]), with_call, [&] { return Values{x[1]}; }, true)[0];
}

llvm::Value* emit_step(FunctionContext& context, const math::Recipe& recipe, const math::RecipeStep& step,
                       const Values& x, int lanes) {
  switch (step.kind) {
    case math::RecipeStep::Kind::Constant: return context.constant(step.dtype, step.bits, lanes);
    case math::RecipeStep::Kind::Call: return emit_call(context, step.routine, step.dtype, x, lanes);
    case math::RecipeStep::Kind::CallIf: return emit_call_if(context, step, x, lanes);
    default:
      return emit_primitive(context, {step.op, recipe.steps[step.arguments[x.size() - 1]].dtype, step.dtype}, x, lanes);
  }
}

Values emit_recipe(FunctionContext& context, const math::Recipe& recipe, llvm::ArrayRef<Values> operands, int lanes) {
  const std::size_t vectors = operands[0].size();
  std::vector<Values> values;
  for (const math::RecipeStep& step : recipe.steps) {
    Values results = step.kind == math::RecipeStep::Kind::Input ? operands[step.bits] : Values();
    for (std::size_t vector = results.size(); vector < vectors; ++vector) {
      Values x;
      for (const int argument : step.arguments) {
        if (argument >= 0) x.push_back(values[argument][vector]);
      }
      results.push_back(emit_step(context, recipe, step, x, lanes));
    }
    values.push_back(std::move(results));
  }
  return values[recipe.result];
}

/// Emits an op that ends by rounding a float32 to bfloat16, with the instruction that GPUs with tensor cores have for
/// that. Null for any other op.
llvm::Value* emit_rounded_to_bfloat16(FunctionContext& context, math::Signature signature,
                                      llvm::ArrayRef<Values> operands) {
  constexpr DType single = DType::Float32;
  llvm::Value* wide = signature.op == Op::Cast && signature.operand == single ? operands[0][0] : nullptr;
  if (signature.operand == DType::BFloat16 && math::works_in_single(signature.op)) {
    std::vector<Values> widened;
    for (const Values& operand : operands)
      widened.push_back(emit_op(context, {Op::Cast, signature.operand, single}, {operand}, 1));
    wide = emit_op(context, {signature.op, single, single}, widened, 1)[0];
  }
  if (wide == nullptr) return nullptr;
  llvm::IRBuilder<>& builder = context.builder;
  llvm::FunctionType* const type = llvm::FunctionType::get(builder.getInt32Ty(), {wide->getType()}, false);
  llvm::CallInst* const pair =
      builder.CreateCall(llvm::InlineAsm::get(type, "cvt.rn.bf16x2.f32 $0, $1, 0f00000000;", "=r,f", false), {wide});
  pair->setDoesNotAccessMemory();
  return builder.CreateTrunc(builder.CreateLShr(pair, 16), builder.getInt16Ty());
}

}  // namespace

llvm::Value* emit_any(FunctionContext& context, llvm::Value* flags) {
  const auto* const vector = llvm::dyn_cast<llvm::FixedVectorType>(flags->getType());
  if (vector == nullptr) return flags;
  return context.builder.CreateIsNotNull(
      context.builder.CreateBitCast(flags, context.builder.getIntNTy(vector->getNumElements())));
}

Values emit_op(FunctionContext& context, math::Signature signature, llvm::ArrayRef<Values> operands, int lanes) {
  if (signature.result == DType::BFloat16 && context.target.has_tensor_cores()) {
    if (llvm::Value* const rounded = emit_rounded_to_bfloat16(context, signature, operands)) return {rounded};
  }
  const std::size_t vectors = operands[0].size();
  const math::Recipe* const recipe = math::recipe_for(signature, context.target.has_fma());
  if (recipe == nullptr) {
    Values results;
    for (std::size_t vector = 0; vector < vectors; ++vector) {
      Values x;
      for (const Values& operand : operands) x.push_back(operand[vector]);
      results.push_back(emit_primitive(context, signature, x, lanes));
    }
    return results;
  }
  return emit_recipe(context, *recipe, operands, lanes);
}

}  // namespace weft::codegen

#include "codegen/llvm/word_dot.hpp"

#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace weft::codegen {
namespace {

namespace Intrinsic = llvm::Intrinsic;

/// Releases of LLVM differ in whether these intrinsics take words or their parts.
llvm::Value* call_x86(llvm::IRBuilder<>& builder, Intrinsic::ID id, Values operands) {
  const llvm::FunctionType* const type = Intrinsic::getType(builder.getContext(), id);
  for (unsigned i = 0; i < operands.size(); ++i)
    operands[i] = builder.CreateBitCast(operands[i], type->getParamType(i));
  return builder.CreateIntrinsic(type->getReturnType(), id, operands);
}

}  // namespace

llvm::Value* emit_word_dot(FunctionContext& context, WordParts parts, llvm::Value* a, llvm::Value* b,
                           llvm::Value* total) {
  llvm::IRBuilder<>& builder = context.builder;
  const int bytes = context.target.vector_bytes();
  if (!context.target.is_x86()) {
    llvm::Type* const narrow = context.type_of(DType::Int8, bytes);
    return builder.CreateIntrinsic(
        total->getType(), parts == WordParts::SignedBytes ? Intrinsic::aarch64_neon_sdot : Intrinsic::aarch64_neon_udot,
        {total, builder.CreateBitCast(a, narrow), builder.CreateBitCast(b, narrow)});
  }
  if (parts != WordParts::Halves) {
    return call_x86(builder, bytes == 64 ? Intrinsic::x86_avx512_vpdpbusd_512 : Intrinsic::x86_avx512_vpdpbusd_256,
                    {total, a, b});
  }
  if (context.target.has_byte_dots) {
    return call_x86(builder, bytes == 64 ? Intrinsic::x86_avx512_vpdpwssd_512 : Intrinsic::x86_avx512_vpdpwssd_256,
                    {total, a, b});
  }
  const Intrinsic::ID pairs = bytes == 64   ? Intrinsic::x86_avx512_pmaddw_d_512
                              : bytes == 32 ? Intrinsic::x86_avx2_pmadd_wd
                                            : Intrinsic::x86_sse2_pmadd_wd;
  return builder.CreateAdd(total, call_x86(builder, pairs, {a, b}));
}

}  // namespace weft::codegen

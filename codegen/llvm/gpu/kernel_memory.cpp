// The part of KernelContext that reaches memory.

#include <algorithm>

#include <llvm/IR/Module.h>

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/llvm/gpu/kernel_context.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr unsigned global_space = 1;
constexpr unsigned shared_space = 3;

/// The module's one array of shared memory. Its size is given at each launch.
llvm::GlobalVariable* shared_memory(llvm::Module& module) {
  constexpr const char* name = "weft_shared";
  if (llvm::GlobalVariable* const known = module.getNamedGlobal(name)) return known;
  auto* const memory = new llvm::GlobalVariable(
      module, llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), 0), false,
      llvm::GlobalValue::ExternalLinkage, nullptr, name, nullptr, llvm::GlobalValue::NotThreadLocal, shared_space);
  memory->setAlignment(llvm::Align(bytes_of_all_banks));
  return memory;
}

/// Marks a load as invariant, so that it may be moved past stores and barriers, and takes the read-only path to memory.
llvm::LoadInst* as_constant(llvm::LoadInst* load) {
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(load->getContext(), {}));
  return load;
}

int widest_run(DType dtype, int count) { return std::min(count, widest_load_bytes / size_of(dtype)); }

}  // namespace

llvm::Value* KernelContext::argument(int slot, llvm::Type* type) {
  if (std::ranges::count(words_, slot) == 0) words_.push_back(slot);
  const auto position = static_cast<unsigned>(std::ranges::find(words_, slot) - words_.begin());
  return as_constant(
      builder.CreateLoad(type, builder.CreateConstGEP1_32(builder.getInt64Ty(), kernel_.getArg(0), position)));
}

llvm::Value* KernelContext::symbol(int number) {
  return argument(runtime::GpuKernel::first_symbol - number, builder.getInt64Ty());
}

llvm::Value* KernelContext::base_of(const Array& array) {
  if (array.home == Array::Home::Scratch)
    return builder.CreateGEP(builder.getInt8Ty(), shared_memory(*kernel_.getParent()), index(array.scratch_offset));
  return builder.CreateAddrSpaceCast(argument(array.slot, builder.getPtrTy()), builder.getPtrTy(global_space));
}

llvm::Value* KernelContext::moved(llvm::Value* address, Int elements, DType dtype) {
  return builder.CreateGEP(stored_type_of(dtype), address, {elements.wide()});
}

llvm::Value* KernelContext::is_multiple(const Index& index, std::int64_t of) {
  const auto at_least_one = [this](llvm::Value* a, llvm::Value* b) {
    return builder.CreateNot(both(builder.CreateNot(a), builder.CreateNot(b)));
  };
  llvm::Value* all = builder.getTrue();
  for (const Index::Term& term : index.terms()) {
    if (term.coefficient % of == 0) continue;
    Index::Term fixed{term.coefficient, {}};
    llvm::Value* any = builder.getFalse();
    for (const auto& factor : term.factors) {
      if (factor->variables.empty() && !factor->is_gathered) {
        fixed.factors.push_back(factor);
      } else if (factor->kind == Atom::Kind::Min || factor->kind == Atom::Kind::Max) {
        llvm::Value* const first = is_multiple(factor->a * term.coefficient, of);
        any = at_least_one(any, both(first, is_multiple(factor->b * term.coefficient, of)));
      }
    }
    llvm::Value* const rest = builder.CreateAnd(this->index(Index::of(std::move(fixed))), integer(of - 1));
    all = both(all, at_least_one(any, builder.CreateIsNull(rest)));
  }
  return all;
}

llvm::Value* KernelContext::is_aligned(const Access& access, Variable variable, int count) {
  if (access.offset.stride(variable) != Index(1)) return builder.getFalse();
  const Array& array = plan.arrays[access.array];
  const int run = widest_run(array.dtype, count);
  llvm::Value* const are_rows_aligned = is_multiple(access.offset - Index::variable(variable), run);
  if (array.home == Array::Home::Scratch || array.home == Array::Home::Temporary) return are_rows_aligned;
  llvm::Value* const rest = builder.CreateAnd(argument(array.slot, builder.getInt64Ty()),
                                              integer(std::int64_t{run} * size_of(array.dtype) - 1));
  return both(are_rows_aligned, builder.CreateIsNull(rest));
}

Values KernelContext::load_run(const Access& access, int count) {
  const Array& array = plan.arrays[access.array];
  const bool is_constant =
      array.home != Array::Home::Scratch && !array.is_overwritten && !written_.contains(access.array);
  return load_run(address_of(access), array.dtype, count, is_constant);
}

// Registers hold 32 bits, so narrower elements travel in words.
Values KernelContext::load_run(llvm::Value* address, DType dtype, int count, bool is_constant) {
  const int size = size_of(dtype);
  const int run = widest_run(dtype, count);
  const int in_a_word = std::clamp(4 / size, 1, run);
  llvm::Type* const word = in_a_word == 1 ? stored_type_of(dtype) : builder.getIntNTy(8U * size * in_a_word);
  llvm::Type* const type = run == in_a_word ? word : llvm::FixedVectorType::get(word, run / in_a_word);
  Values values;
  for (int first = 0; first < count; first += run) {
    llvm::LoadInst* const words = builder.CreateAlignedLoad(
        type, first == 0 ? address : moved(address, of(first), dtype), llvm::Align(std::uint64_t{1} * run * size));
    if (is_constant) as_constant(words);
    for (int i = 0; i < run; ++i) {
      llvm::Value* value = type == word ? words : builder.CreateExtractElement(words, i / in_a_word);
      if (in_a_word > 1)
        value = builder.CreateTrunc(builder.CreateLShr(value, std::uint64_t{8} * size * (i % in_a_word)),
                                    stored_type_of(dtype));
      values.push_back(to_register(dtype, value));
    }
  }
  return values;
}

void KernelContext::store_run(llvm::Value* address, DType dtype, const Values& values) {
  const int size = size_of(dtype);
  const int run = widest_run(dtype, static_cast<int>(values.size()));
  const int in_a_word = std::clamp(4 / size, 1, run);
  llvm::Type* const word = in_a_word == 1 ? stored_type_of(dtype) : builder.getIntNTy(8U * size * in_a_word);
  for (int start = 0; start < std::ssize(values); start += run) {
    llvm::Value* words = llvm::PoisonValue::get(llvm::FixedVectorType::get(word, run / in_a_word));
    for (int first = 0; first < run; first += in_a_word) {
      llvm::Value* packed = builder.CreateZExtOrBitCast(values[start + first], word);
      for (int i = 1; i < in_a_word; ++i) {
        packed = builder.CreateOr(packed, builder.CreateShl(builder.CreateZExt(values[start + first + i], word),
                                                            std::uint64_t{8} * size * i));
      }
      words = run == in_a_word ? packed : builder.CreateInsertElement(words, packed, first / in_a_word);
    }
    builder.CreateAlignedStore(words, start == 0 ? address : moved(address, of(start), dtype),
                               llvm::Align(std::uint64_t{1} * run * size));
  }
}

}  // namespace weft::codegen::gpu

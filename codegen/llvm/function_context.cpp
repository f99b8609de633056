#include "codegen/llvm/function_context.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <llvm/IR/MDBuilder.h>

namespace weft::codegen {
namespace {

enum Parameter : std::uint8_t { arguments_parameter, symbols_parameter, scratch_parameter };

llvm::Type* with_lanes(llvm::Type* type, int lanes) {
  return lanes == 1 ? type : llvm::FixedVectorType::get(type, static_cast<unsigned>(lanes));
}

}  // namespace

FunctionContext::FunctionContext(llvm::Function& function, const LoopPlan& loop_plan, const runtime::Target& cpu)
    : builder(function.getContext()), plan(loop_plan), target(cpu), function_(function) {
  builder.SetInsertPoint(new_block("entry"));
  hoist_here();
}

llvm::BasicBlock* FunctionContext::new_block(const char* name) {
  return llvm::BasicBlock::Create(builder.getContext(), name, &function_);
}

llvm::Type* FunctionContext::stored_type_of(DType dtype, int lanes) {
  if (is_float(dtype) && !is_half(dtype))
    return with_lanes(dtype == DType::Float32 ? builder.getFloatTy() : builder.getDoubleTy(), lanes);
  return with_lanes(builder.getIntNTy(8 * static_cast<unsigned>(size_of(dtype))), lanes);
}

llvm::Type* FunctionContext::type_of(DType dtype, int lanes) {
  return dtype == DType::Bool ? with_lanes(builder.getInt1Ty(), lanes) : stored_type_of(dtype, lanes);
}

llvm::Constant* FunctionContext::constant(DType dtype, std::uint64_t bits, int lanes) {
  llvm::Type* const type = type_of(dtype, lanes);
  const llvm::APInt integer = llvm::APInt(64, bits).zextOrTrunc(type->getScalarSizeInBits());
  if (type->isIntOrIntVectorTy()) return llvm::ConstantInt::get(type, integer);
  return llvm::ConstantFP::get(type, llvm::APFloat(type->getScalarType()->getFltSemantics(), integer));
}

void FunctionContext::hoist_here() {
  hoist_block_ = builder.GetInsertBlock();
  llvm::BasicBlock* const next = new_block("start");
  builder.CreateBr(next);
  builder.SetInsertPoint(next);
  hoist_depth_ = preheaders_.size();
  hoisted_atoms_.clear();
  bases_.clear();
}

llvm::Value* FunctionContext::hoisted(llvm::Value*& cached, llvm::function_ref<llvm::Value*()> compute) {
  if (cached == nullptr) {
    const llvm::IRBuilderBase::InsertPointGuard guard(builder);
    builder.SetInsertPoint(hoist_block_->getTerminator());
    cached = compute();
  }
  return cached;
}

llvm::Value* FunctionContext::argument(int slot, llvm::Type* type) {
  return builder.CreateLoad(type,
                            builder.CreateConstGEP1_32(builder.getInt64Ty(), function_.getArg(arguments_parameter),
                                                       static_cast<unsigned>(slot)));
}

llvm::Value* FunctionContext::symbol(int number) {
  llvm::Type* const word = builder.getInt64Ty();
  return builder.CreateLoad(
      word, builder.CreateConstGEP1_32(word, function_.getArg(symbols_parameter), static_cast<unsigned>(number)));
}

llvm::Value* FunctionContext::base_of(const Array& array) {
  if (array.home != Array::Home::Scratch) return argument(array.slot, builder.getPtrTy());
  return builder.CreateGEP(builder.getInt8Ty(), function_.getArg(scratch_parameter), index(array.scratch_offset));
}

llvm::Value* FunctionContext::min(llvm::Value* a, llvm::Value* b) {
  return builder.CreateSelect(builder.CreateICmpSLT(a, b), a, b);
}

llvm::Value* FunctionContext::gathered(const std::shared_ptr<const Atom>& atom) {
  const Values& values = subscripts_.at(Index::of({1, {atom}})).values;
  llvm::Value* const position =
      values[0]->getType()->isVectorTy()
          ? builder.CreateExtractElement(values[lane_.first], static_cast<std::uint64_t>(lane_.second))
          : values[0];
  // Indices have been checked, but idle lanes hold anything, and another thread may write to the indices.
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, position, index(atom->b - 1));
}

llvm::Value* FunctionContext::atom(const std::shared_ptr<const Atom>& atom) {
  const auto compute = [&]() -> llvm::Value* {
    llvm::Type* const word = builder.getInt64Ty();
    switch (atom->kind) {
      case Atom::Kind::Variable: return variables_.at(atom->id).value;
      case Atom::Kind::Gathered: return gathered(atom);
      case Atom::Kind::Argument: return argument(atom->id, word);
      case Atom::Kind::Symbol: return symbol(atom->id);
      default: break;
    }
    llvm::Value* const a = index(atom->a);
    llvm::Value* const b = index(atom->b);
    if (atom->kind == Atom::Kind::Divide) return builder.CreateUDiv(a, b);
    return builder.CreateBinaryIntrinsic(atom->kind == Atom::Kind::Min ? llvm::Intrinsic::smin : llvm::Intrinsic::smax,
                                         a, b);
  };
  return atom->variables.empty() && !atom->is_gathered ? hoisted(hoisted_atoms_[atom], compute) : compute();
}

llvm::Value* FunctionContext::product(const Index::Term& term) {
  llvm::Value* product = nullptr;
  for (const auto& factor : term.factors)
    product = product != nullptr ? builder.CreateMul(product, atom(factor)) : atom(factor);
  if (product == nullptr) return integer(term.coefficient);
  return term.coefficient != 1 ? builder.CreateMul(product, integer(term.coefficient)) : product;
}

llvm::Value* FunctionContext::index(const Index& index) {
  llvm::Value* sum = nullptr;
  for (const Index::Term& term : std::views::reverse(index.terms()))
    sum = sum != nullptr ? builder.CreateAdd(sum, product(term)) : product(term);
  return sum != nullptr ? sum : integer(0);
}

std::size_t FunctionContext::depth_of(const Index::Term& term) const {
  std::size_t depth = hoist_depth_;
  for (const auto& factor : term.factors) {
    for (const Variable variable : factor->variables) depth = std::max(depth, variables_.at(variable).depth);
    if (!factor->is_gathered) continue;
    Index::of({1, {factor}}).for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
      if (atom->kind == Atom::Kind::Gathered) depth = std::max(depth, subscripts_.at(Index::of({1, {atom}})).depth);
    });
  }
  return depth;
}

llvm::Value* FunctionContext::address_of(const Access& access) {
  const Array& array = plan.arrays[access.array];
  llvm::Value* address = hoisted(bases_[access.array], [&] { return base_of(array); });
  // Each term is added outside every loop that it does not depend on. The constant comes last, where it folds into the
  // instruction, and lets accesses that differ only in it share the rest.
  std::multimap<std::size_t, const Index::Term*> terms;
  for (const Index::Term& term : access.offset.terms())
    terms.emplace(term.factors.empty() ? SIZE_MAX : depth_of(term), &term);
  for (const auto& [depth, term] : terms) {
    const llvm::IRBuilderBase::InsertPointGuard guard(builder);
    if (depth < preheaders_.size()) builder.SetInsertPoint(preheaders_[depth]->getTerminator());
    address = builder.CreateGEP(stored_type_of(array.dtype), address, product(*term));
  }
  return address;
}

llvm::Value* FunctionContext::load(llvm::Value* address, DType dtype) {
  return to_register(dtype, builder.CreateLoad(stored_type_of(dtype), address));
}

llvm::Value* FunctionContext::to_register(DType dtype, llvm::Value* stored) {
  return dtype == DType::Bool ? builder.CreateIsNotNull(stored) : stored;
}

llvm::Value* FunctionContext::vector_buffer() {
  if (vector_buffer_ == nullptr) {
    constexpr int most_bytes = 8 * 64;
    llvm::IRBuilder<> at_entry(&function_.getEntryBlock(), function_.getEntryBlock().begin());
    vector_buffer_ = at_entry.CreateAlloca(llvm::ArrayType::get(builder.getInt64Ty(), most_bytes / 8));
  }
  return vector_buffer_;
}

llvm::Value* FunctionContext::new_flag() {
  llvm::IRBuilder<> at_entry(&function_.getEntryBlock(), function_.getEntryBlock().begin());
  llvm::Value* const flag = at_entry.CreateAlloca(builder.getInt1Ty());
  at_entry.CreateStore(builder.getFalse(), flag);
  return flag;
}

Values FunctionContext::branch(llvm::Value* condition, llvm::function_ref<Values()> then,
                               llvm::function_ref<Values()> otherwise, bool is_rare) {
  if (const auto* const known = llvm::dyn_cast<llvm::ConstantInt>(condition))
    return known->isOne() ? then() : otherwise();
  llvm::BasicBlock* blocks[] = {new_block("then"), new_block("else")};
  llvm::BasicBlock* const joined = new_block("joined");
  builder.CreateCondBr(condition, blocks[0], blocks[1],
                       is_rare ? llvm::MDBuilder(builder.getContext()).createBranchWeights(1, 1000) : nullptr);
  Values results[2];
  for (const int side : {0, 1}) {
    builder.SetInsertPoint(blocks[side]);
    results[side] = side == 0 ? then() : otherwise();
    blocks[side] = builder.GetInsertBlock();
    builder.CreateBr(joined);
  }
  builder.SetInsertPoint(joined);
  for (std::size_t i = 0; i < results[0].size(); ++i) {
    if (results[0][i] == results[1][i]) continue;
    llvm::PHINode* const phi = builder.CreatePHI(results[0][i]->getType(), 2);
    for (const int side : {0, 1}) phi->addIncoming(results[side][i], blocks[side]);
    results[0][i] = phi;
  }
  return results[0];
}

void FunctionContext::either(llvm::Value* condition, llvm::function_ref<void()> then,
                             llvm::function_ref<void()> otherwise) {
  const auto run = [](llvm::function_ref<void()> body) {
    body();
    return Values();
  };
  branch(condition, [&] { return run(then); }, [&] { return run(otherwise); });
}

Values FunctionContext::loop(llvm::Value* begin, llvm::Value* end, std::int64_t step, Values carried,
                             llvm::function_ref<Values(llvm::Value*, const Values&)> body,
                             llvm::function_ref<llvm::Value*(const Values&)> goes_on) {
  const auto is_due = [&](llvm::Value* counter, const Values& values) {
    llvm::Value* const is_below_end = builder.CreateICmpSLT(counter, end);
    return goes_on ? builder.CreateAnd(is_below_end, goes_on(values)) : is_below_end;
  };
  const auto at_least_once = [&] {
    const auto* const last = llvm::dyn_cast<llvm::ConstantInt>(end);
    const auto* const first = llvm::dyn_cast<llvm::ConstantInt>(begin);
    if (first != nullptr && last != nullptr && last->getSExtValue() - first->getSExtValue() <= step)
      return body(begin, carried);

    llvm::BasicBlock* const before = builder.GetInsertBlock();
    llvm::BasicBlock* const header = new_block("loop");
    builder.CreateBr(header);
    builder.SetInsertPoint(header);
    const auto start_from = [&](llvm::Value* initial) {
      llvm::PHINode* const phi = builder.CreatePHI(initial->getType(), 2);
      phi->addIncoming(initial, before);
      return phi;
    };
    llvm::PHINode* const counter = start_from(begin);
    Values current;
    for (llvm::Value* initial : carried) current.push_back(start_from(initial));
    preheaders_.push_back(before);
    Values next = body(counter, current);
    preheaders_.pop_back();
    llvm::Value* const advanced = builder.CreateNSWAdd(counter, integer(step));
    counter->addIncoming(advanced, builder.GetInsertBlock());
    for (std::size_t i = 0; i < next.size(); ++i)
      llvm::cast<llvm::PHINode>(current[i])->addIncoming(next[i], builder.GetInsertBlock());
    llvm::BasicBlock* const after = new_block("done");
    builder.CreateCondBr(is_due(advanced, next), header, after);
    builder.SetInsertPoint(after);
    return next;
  };
  return branch(is_due(begin, carried), at_least_once, [&] { return carried; });
}

void FunctionContext::loop(const Loop& loop, llvm::function_ref<void()> body) {
  this->loop(integer(0), index(loop.extent), 1, {}, [&](llvm::Value* counter, const Values&) {
    bind(loop.variable, counter);
    body();
    return Values();
  });
}

void FunctionContext::loops(llvm::ArrayRef<Loop> nested, llvm::function_ref<void()> body) {
  if (nested.empty()) return body();
  loop(nested.front(), [&] { loops(nested.drop_front(), body); });
}

}  // namespace weft::codegen

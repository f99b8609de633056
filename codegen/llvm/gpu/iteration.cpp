#include "codegen/llvm/gpu/iteration.hpp"

#include <algorithm>
#include <utility>

#include "codegen/llvm/arithmetic.hpp"
#include "core/process/check.hpp"

namespace weft::codegen::gpu {

void PendingStore::emit(KernelContext& context) const {
  const DType dtype = context.plan.arrays[store->access.array].dtype;
  context.when(condition, [&] {
    if (store->atomic != Atomic::None) {
      using Update = llvm::AtomicRMWInst;
      const Update::BinOp op = store->atomic == Atomic::Max ? Update::Max
                               : is_float(dtype)            ? Update::FAdd
                                                            : Update::Add;
      context.builder.CreateAtomicRMW(op, address, value, llvm::MaybeAlign(), llvm::AtomicOrdering::Monotonic);
    } else if (store->update == graph::Update::Add) {
      const Values terms[] = {{context.load(address, dtype)}, {value}};
      context.store_run(address, dtype, emit_op(context, {Op::Add, dtype, dtype}, terms, 1));
    } else {
      context.store_run(address, dtype, {value});
    }
  });
}

Iteration::Iteration(KernelContext& context, const Body& body, Values states)
    : context_(&context), body_(&body), states_(std::move(states)), values_(static_cast<std::size_t>(body.size())) {}

llvm::Value* Iteration::operator[](ValueId id) {
  if (values_[id] != nullptr) return values_[id];
  for (const ValueId input : body_->inputs_of(id)) (*this)[input];
  return values_[id] = emit((*body_)[id]);
}

void Iteration::prepare(const Access& access) {
  for (const ValueId subscript : body_->subscripts_in(access.offset)) (*this)[subscript];
}

void Iteration::emit_invariants(Variable variable, const std::vector<ValueId>& roots) {
  std::vector<bool> varies;
  for (ValueId id = 0; id < body_->size(); ++id) {
    const Value& value = (*body_)[id];
    varies.push_back(value.kind == Value::Kind::State || value.access.offset.depends_on(variable) ||
                     std::ranges::any_of(body_->inputs_of(id), [&](ValueId input) { return varies[input]; }));
  }
  const std::vector<bool> is_needed = body_->needed_by(roots);
  for (ValueId id = 0; id < body_->size(); ++id) {
    if (is_needed[id] && !varies[id]) (*this)[id];
  }
}

PendingStore Iteration::pending(const Store& store, llvm::Value* condition) {
  llvm::Value* const value = (*this)[store.value];
  if (store.guard != absent) condition = context_->both((*this)[store.guard], condition);
  prepare(store.access);
  return {&store, context_->address_of(store.access), value, condition};
}

llvm::Value* Iteration::load(const Access& access) {
  if (!held_step_ || access.offset.is_gathered()) return context_->load_run(access, 1)[0];
  llvm::Value*& held = context_->held[{access, *held_step_}];
  if (held == nullptr) held = context_->load_run(access, 1)[0];
  return held;
}

llvm::Value* Iteration::emit(const Value& value) {
  KernelContext& context = *context_;
  switch (value.kind) {
    case Value::Kind::Load: return load(value.access);
    case Value::Kind::Constant: return context.constant(value.dtype, value.bits);
    case Value::Kind::Scalar: return context.scalar(static_cast<int>(value.bits), value.dtype);
    case Value::Kind::Position:
      return context.builder.CreateTrunc(context.index(value.access.offset), context.type_of(value.dtype));
    case Value::Kind::IsBelow: return context.builder.CreateIsNeg(context.index(value.access.offset));
    case Value::Kind::Subscript:
      context.bind(value.access.offset, {values_[value.operands[0]]});
      return values_[value.operands[0]];
    case Value::Kind::State: return states_[value.bits];
    case Value::Kind::Prefetch: runtime::fail("a GPU kernel has a prefetch");
    case Value::Kind::WordDot: runtime::fail("a kernel for a GPU has a CPU's dot of words");
    case Value::Kind::Apply: break;
  }
  llvm::SmallVector<Values, detail::max_arity> operands;
  for (int i = 0; i < info_of(value.op).arity; ++i) operands.push_back({values_[value.operands[i]]});
  return emit_op(context, body_->signature_of(value), operands, 1)[0];
}

}  // namespace weft::codegen::gpu

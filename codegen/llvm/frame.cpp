#include "codegen/llvm/frame.hpp"

#include <algorithm>

#include "codegen/llvm/arithmetic.hpp"
#include "codegen/llvm/word_dot.hpp"

namespace weft::codegen {

Frame::Frame(FunctionContext& context, const Body& body, llvm::ArrayRef<Variable> loops, int lanes)
    : context_(context), body_(body), lanes_(lanes), emitted_(static_cast<std::size_t>(body.size())) {
  for (const Value& value : body) {
    auto level = static_cast<int>(loops.size());
    while (level > 0 && value.kind != Value::Kind::State && !value.access.offset.depends_on(loops[level - 1])) --level;
    for (const ValueId operand : value.operands) {
      if (operand != absent) level = std::max(level, levels_[operand]);
    }
    levels_.push_back(level);
  }
}

Values Frame::get(ValueId id, std::size_t count) const {
  const Emitted& value = emitted_[id];
  if (count == 0) return {value.scalar};
  return value.scalar != nullptr ? Values(count, value.vectors[0]) : value.vectors;
}

/// The broadcast is made at once, where it is outside the loops that use it. If none does, it is dead code.
Frame::Emitted Frame::uniform(llvm::Value* scalar) {
  return {scalar, {lanes_ > 1 ? context_.builder.CreateVectorSplat(static_cast<unsigned>(lanes_), scalar) : scalar}};
}

void Frame::emit(int level, Vectors vectors, llvm::ArrayRef<ValueId> roots) {
  std::vector<ValueId> wanted = roots;
  for (ValueId id = 0; id < body_.size(); ++id) {
    if (body_[id].kind == Value::Kind::Prefetch) wanted.push_back(id);
  }
  const std::vector<bool> is_needed = roots.empty() ? std::vector(emitted_.size(), true) : body_.needed_by(wanted);
  for (ValueId id = 0; id < body_.size(); ++id) {
    if (is_needed[id] && levels_[id] == level) emitted_[id] = emit_value(body_[id], vectors);
  }
}

Frame::Emitted Frame::emit_value(Value value, Vectors vectors) {
  if (const auto [variable, steps] = ahead_; steps != 0)
    substitute(value.access, variable, Index::variable(variable) + steps);
  llvm::IRBuilder<>& builder = context_.builder;
  switch (value.kind) {
    case Value::Kind::Constant: return uniform(context_.constant(value.dtype, value.bits));
    case Value::Kind::Scalar: return uniform(context_.scalar(static_cast<int>(value.bits), value.dtype));
    case Value::Kind::State: {
      const Values& state = states_[value.bits];
      return state[0]->getType()->isVectorTy() ? Emitted{nullptr, state} : uniform(state[0]);
    }
    case Value::Kind::Apply: return emit_apply(value);
    case Value::Kind::WordDot: {
      Emitted sums;
      for (std::size_t i = 0; i < vectors.size(); ++i) {
        const auto operand = [&](int which) { return get(value.operands[which], vectors.size())[i]; };
        sums.vectors.push_back(
            emit_word_dot(context_, static_cast<WordParts>(value.bits), operand(0), operand(1), operand(2)));
      }
      return sums;
    }
    case Value::Kind::Prefetch: emit_prefetch(context_, value.access, vectors); return {};
    case Value::Kind::Subscript: {
      const Emitted& index = emitted_[value.operands[0]];
      context_.bind(value.access.offset, index.scalar != nullptr ? Values{index.scalar} : index.vectors);
      return index;
    }
    default: break;
  }
  const Index& index = value.access.offset;
  const bool is_load = value.kind == Value::Kind::Load;
  const bool is_comparison = value.kind == Value::Kind::IsBelow;
  if (vectors.empty() || !index.depends_on(vectors[0].variable)) {
    return uniform(is_load         ? emit_load(context_, value.access)
                   : is_comparison ? builder.CreateIsNeg(context_.index(index))
                                   : builder.CreateTrunc(context_.index(index), context_.type_of(value.dtype)));
  }
  if (is_load) return {nullptr, emit_loads(context_, value.access, vectors)};
  Emitted emitted;
  for (const Vector& vector : vectors) {
    emitted.vectors.push_back(is_comparison ? emit_is_negative(context_, index, vector)
                                            : emit_positions(context_, index, value.dtype, vector));
  }
  return emitted;
}

Frame::Emitted Frame::emit_apply(const Value& value) {
  const llvm::ArrayRef<ValueId> ids(value.operands.data(), static_cast<std::size_t>(info_of(value.op).arity));
  std::size_t count = 0;
  for (const ValueId id : ids) {
    if (emitted_[id].scalar == nullptr) count = emitted_[id].vectors.size();
  }
  llvm::SmallVector<Values, detail::max_arity> operands;
  for (const ValueId id : ids) operands.push_back(get(id, count));
  const auto apply = [&] { return emit_op(context_, body_.signature_of(value), operands, count == 0 ? 1 : lanes_); };
  if (count == 0) return uniform(apply()[0]);
  if (value.op != Op::Exp || !body_.has_masked_exps || is_half(value.dtype)) return {nullptr, apply()};
  auto& builder = context_.builder;
  llvm::Type* const type = operands[0][0]->getType();
  Values is_seen;
  for (llvm::Value* const x : operands[0])
    is_seen.push_back(builder.CreateFCmpUNE(x, llvm::ConstantFP::getInfinity(type, true)));
  const auto zeros = [&] { return Values(count, llvm::Constant::getNullValue(type)); };
  return {nullptr, context_.branch(emit_any(context_, builder.CreateFreeze(builder.CreateOr(is_seen))), apply, zeros)};
}

}  // namespace weft::codegen

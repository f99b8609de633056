#include "codegen/ir/body.hpp"

#include <utility>

#include <weft/detail/promotion.hpp>

namespace weft::codegen {

ValueId Body::add(const Value& value) {
  const auto [entry, is_new] = ids_.try_emplace(value, size());
  if (is_new) values_.push_back(value);
  return entry->second;
}

ValueId Body::load(DType dtype, Access access) {
  return add({.kind = Value::Kind::Load, .dtype = dtype, .access = std::move(access)});
}

ValueId Body::constant(DType dtype, std::uint64_t bits) {
  return add({.kind = Value::Kind::Constant, .dtype = dtype, .bits = bits});
}

ValueId Body::position(DType dtype, Index index) {
  return add({.kind = Value::Kind::Position, .dtype = dtype, .access = {.offset = std::move(index)}});
}

ValueId Body::state(DType dtype, std::size_t number) {
  return add({.kind = Value::Kind::State, .dtype = dtype, .bits = number});
}

ValueId Body::apply(Op op, ValueId a, ValueId b, ValueId c) {
  const auto type = [this](ValueId id) { return detail::OperandType{id != absent ? (*this)[id].dtype : DType::Bool}; };
  const DType result = detail::infer(op, {type(a), type(b), type(c)}).result;
  return add({.kind = Value::Kind::Apply, .dtype = result, .op = op, .operands = {a, b, c}});
}

ValueId Body::cast(ValueId value, DType dtype, Op op) {
  if ((*this)[value].dtype == dtype) return value;
  return add({.kind = Value::Kind::Apply, .dtype = dtype, .op = op, .operands = {value, absent, absent}});
}

std::vector<ValueId> Body::append(const Body& other, const std::function<void(Access&)>& change) {
  std::vector<ValueId> renamed;
  for (Value value : other) {
    for (ValueId& operand : value.operands) {
      if (operand != absent) operand = renamed[operand];
    }
    if (value.kind == Value::Kind::Load || value.kind == Value::Kind::Position) change(value.access);
    renamed.push_back(add(value));
  }
  return renamed;
}

math::Signature Body::signature_of(const Value& value) const {
  return {value.op, (*this)[value.operands[info_of(value.op).arity - 1]].dtype, value.dtype};
}

int Body::cost() const {
  int total = 0;
  for (const Value& value : values_) {
    if (value.kind == Value::Kind::Apply) total += math::cost_of(signature_of(value));
    if (value.kind == Value::Kind::Load || value.kind == Value::Kind::Position) ++total;
  }
  return total;
}

void substitute(Access& access, Variable variable, const Index& replacement) {
  access.offset = access.offset.substitute(variable, replacement);
  for (Index& index : access.position) index = index.substitute(variable, replacement);
}

}  // namespace weft::codegen

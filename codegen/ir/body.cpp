#include "codegen/ir/body.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <weft/detail/promotion.hpp>

#include "core/process/check.hpp"

namespace weft::codegen {

Value with_operands_renamed(Value value, const std::vector<ValueId>& renamed) {
  for (ValueId& operand : value.operands) {
    if (operand != absent) operand = renamed[operand];
  }
  return value;
}

ValueId Body::add(const Value& value) {
  const auto [entry, is_new] = ids_.try_emplace(value, size());
  if (is_new) values_.push_back(value);
  return entry->second;
}

ValueId Body::load(DType dtype, Access access) {
  return add({.kind = Value::Kind::Load, .dtype = dtype, .access = std::move(access)});
}

ValueId Body::scalar(DType dtype, graph::Slot slot) {
  return add({.kind = Value::Kind::Scalar, .dtype = dtype, .bits = static_cast<std::uint64_t>(slot)});
}

ValueId Body::constant(DType dtype, std::uint64_t bits) {
  return add({.kind = Value::Kind::Constant, .dtype = dtype, .bits = bits});
}

ValueId Body::position(DType dtype, Index index) {
  return add({.kind = Value::Kind::Position, .dtype = dtype, .access = {.offset = std::move(index)}});
}

ValueId Body::is_below(const Index& index, const Index& limit) {
  return add({.kind = Value::Kind::IsBelow, .access = {.offset = index - limit}});
}

void Body::subscript(const Index& position, ValueId value) {
  if (!position.is_gathered()) return;
  add({.kind = Value::Kind::Subscript,
       .dtype = DType::Int64,
       .operands = {value, absent, absent},
       .access = {.offset = position}});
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
  for (const Value& original : other) {
    Value value = with_operands_renamed(original, renamed);
    if (value.has_index()) change(value.access);
    renamed.push_back(add(value));
  }
  return renamed;
}

// Ops that cost nothing can form a chain as long as the graph, so the path waits in a list and not on the stack.
ValueId Body::take(const Body& other, ValueId id, std::vector<ValueId>& renamed) {
  std::vector<ValueId> path = {id};
  while (renamed[id] == absent) {
    const std::vector<ValueId> inputs = other.inputs_of(path.back());
    const auto missing = std::ranges::find(inputs, absent, [&](ValueId input) { return renamed[input]; });
    if (missing != inputs.end()) {
      path.push_back(*missing);
    } else {
      renamed[path.back()] = add(with_operands_renamed(other[path.back()], renamed));
      path.pop_back();
    }
  }
  return renamed[id];
}

ValueId Body::take(const Body& other, ValueId id) {
  std::vector<ValueId> renamed(other.values_.size(), absent);
  return take(other, id, renamed);
}

void Body::take_subscripts(const Body& other, const Index& index) {
  for (const ValueId subscript : other.subscripts_in(index)) take(other, subscript);
}

std::vector<ValueId> Body::inputs_of(ValueId id) const {
  const Value& value = (*this)[id];
  std::vector<ValueId> inputs;
  if (value.kind != Value::Kind::Subscript) inputs = subscripts_in(value.access.offset);
  std::ranges::remove_copy(value.operands, std::back_inserter(inputs), absent);
  return inputs;
}

std::vector<ValueId> Body::subscripts_in(const Index& index) const {
  std::vector<ValueId> inputs;
  if (!index.is_gathered()) return inputs;
  index.for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
    if (atom->kind != Atom::Kind::Gathered) return;
    const Index position = Index::of({1, {atom}});
    const auto found = std::ranges::find_if(values_, [&](const Value& other) {
      return other.kind == Value::Kind::Subscript && other.access.offset == position;
    });
    runtime::check(found != values_.end(), "a gathered position has no value");
    inputs.push_back(static_cast<ValueId>(found - values_.begin()));
  });
  return inputs;
}

std::vector<bool> Body::needed_by(const std::vector<ValueId>& roots) const {
  std::vector<bool> is_needed(values_.size());
  for (const ValueId root : roots) is_needed[root] = true;
  for (ValueId id = size(); id-- > 0;) {
    if (!is_needed[id]) continue;
    for (const ValueId input : inputs_of(id)) is_needed[input] = true;
  }
  return is_needed;
}

std::vector<bool> Body::dependents_of(Variable variable) const {
  std::vector<bool> depends;
  for (const Value& value : values_) {
    const auto is_dependent = [&](ValueId operand) { return operand != absent && depends[operand]; };
    depends.push_back(value.access.offset.depends_on(variable) || std::ranges::any_of(value.operands, is_dependent));
  }
  return depends;
}

math::Signature Body::signature_of(const Value& value) const {
  return {value.op, (*this)[value.operands[info_of(value.op).arity - 1]].dtype, value.dtype};
}

std::vector<std::reference_wrapper<const Access>> Body::loads() const {
  std::vector<std::reference_wrapper<const Access>> accesses;
  for (const Value& value : values_) {
    if (value.kind == Value::Kind::Load) accesses.emplace_back(value.access);
  }
  return accesses;
}

int Body::cost() const {
  int total = 0;
  for (const Value& value : values_) {
    if (value.kind == Value::Kind::Apply) total += math::cost_of(signature_of(value));
    if (value.has_index() || value.kind == Value::Kind::WordDot) ++total;
  }
  return total;
}

void substitute(Access& access, Variable variable, const Index& replacement) {
  access.offset = access.offset.substitute(variable, replacement);
  for (Index& index : access.position) index = index.substitute(variable, replacement);
}

}  // namespace weft::codegen

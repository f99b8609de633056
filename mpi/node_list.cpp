#include "mpi/node_list.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <weft/error.hpp>

#include "core/storage/overlap.hpp"
#include "core/storage/replacement.hpp"
#include "frontend/loops/substitute.hpp"

namespace weft::mpi {
namespace {

using graph::LoopRole;
using runtime::has_role;
using runtime::NodeKind;
using runtime::record_of;

std::vector<const Node*> given_to_step(const loops::BodyView& body, const LoopOperands& operands) {
  std::vector<const Node*> given;
  given.reserve(body.state_count());
  for (int k = 0; k < body.state_count(); ++k) given.push_back(&body.state(k));
  given.insert(given.end(), operands.inputs.begin(), operands.inputs.end());
  given.insert(given.end(), operands.invariants.begin(), operands.invariants.end());
  return given;
}

std::vector<const Node*> inputs_to_walk(const Node& node) {
  const std::span inputs = record_of(node).inputs();
  if (runtime::is_stored(node) || node.layout->size == 0) return {};
  if (loops::is_result(node)) return {inputs[0]};
  if (has_role(node, LoopRole::Body)) {
    const loops::BodyView body(node);
    const LoopOperands operands(node);
    std::vector<const Node*> read = given_to_step(body, operands);
    for (const Node*& argument : std::span(read).first(read.size() - operands.invariants.size()))
      argument = record_of(*argument).inputs()[1];
    return read;
  }
  if (record_of(node).kind == NodeKind::Loop || is_parameter(record_of(node))) {
    throw Error(
        "the arguments of a compiled function or of a loop's body have no values, so it must return an expression of "
        "them, and cannot evaluate one");
  }
  return {inputs.begin(), inputs.end()};
}

}  // namespace

LoopOperands::LoopOperands(const Node& body) {
  const loops::BodyView view(body);
  const Nodes values = view.values();
  loops::Replacements arguments;
  for (int k = 0; k < view.state_count(); ++k) arguments[&view.state(k)];
  for (const Node* argument : loops::arguments_under(values, view.steps())) {
    if (arguments.try_emplace(argument).second) inputs.push_back(argument);
  }
  const std::vector<const Node*> varying = loops::nodes_to_remake(values, arguments, &view.steps());
  std::unordered_set<const Node*> seen(varying.begin(), varying.end());
  const auto add = [&](const Node* node) {
    if (!arguments.contains(node) && seen.insert(node).second) invariants.push_back(node);
  };
  for (const Node* node : varying) std::ranges::for_each(record_of(*node).inputs(), add);
  for (const NodeRef& value : values) add(value.get());
}

NodeList::NodeList(Nodes roots, std::span<const Node* const> given) : roots_(std::move(roots)) {
  for (const Node* node : given) {
    ids_[node] = size();
    entries_.push_back({.node = node, .is_given = true});
  }
  struct Pending {
    const Node* node;
    std::vector<const Node*> inputs;
    std::size_t next = 0;
  };
  std::vector<Pending> pending;  // On the heap, since a chain may be a million long.
  const auto reach = [&](const Node* node) {
    if (!ids_.contains(node)) pending.push_back({node, inputs_to_walk(*node)});
  };
  for (const NodeRef& root : roots_) {
    for (reach(root.get()); !pending.empty();) {
      if (Pending& top = pending.back(); top.next < top.inputs.size()) {
        reach(top.inputs[top.next++]);
      } else {
        add(*top.node, top.inputs);
        pending.pop_back();
      }
    }
  }
}

void NodeList::add(const Node& node, std::span<const Node* const> inputs) {
  ids_[&node] = size();
  Entry& entry = entries_.emplace_back(Entry{&node});
  for (const Node* input : inputs) entry.inputs.push_back(id_of(*input));
  if (!runtime::is_stored(node)) return;
  runtime::require_current(node);
  if (!is_on_group(node) || node.layout->size == 0) return;
  Array* const array = &entry.window.emplace(node).array();
  entry.array = static_cast<int>(std::ranges::find(arrays_, array) - arrays_.begin());
  if (entry.array == std::ssize(arrays_)) arrays_.push_back(array);
}

bool NodeList::reads(const Node& stored) const {
  return std::ranges::any_of(entries_, [range = runtime::AddressRange(stored)](const Entry& entry) {
    return runtime::is_stored(*entry.node) && runtime::AddressRange(*entry.node).meets(range);
  });
}

const LoopStep& NodeList::step_of(int body) const {
  std::shared_ptr<const LoopStep>& step = steps_[body];
  if (step == nullptr) step = std::make_shared<const LoopStep>(*entries_[body].node);
  return *step;
}

void NodeList::append_to(std::vector<std::int64_t>& key) const {
  const auto append = [&](const auto& list) {
    key.push_back(std::ssize(list));
    key.insert(key.end(), list.begin(), list.end());
  };
  key.push_back(size());
  for (int id = 0; const Entry& entry : entries_) {
    const runtime::NodeRecord& record = record_of(*entry.node);
    key.insert(key.end(), {static_cast<std::int64_t>(record.kind), size_of(record.dtype), entry.array});
    append(record.layout->shape);
    append(entry.inputs);
    if (entry.window) entry.window->append_to(key);
    if (!runtime::is_stored(record) && record.kind != NodeKind::Elementwise) append(record.words());
    if (!entry.is_given && has_role(record, LoopRole::Body)) {
      const LoopStep& step = step_of(id);
      key.push_back(step.body.count());
      step.expression.append_to(key);
    } else if (!entry.inputs.empty() && loops::is_result(record)) {
      key.push_back(step_of(entry.inputs[0]).expression.id_of(*record.inputs()[1]));
    }
    ++id;
  }
  for (const NodeRef& root : roots_) key.push_back(id_of(*root));
  for (const Array* array : arrays_) append_division(key, array->division);
}

LoopStep::LoopStep(const Node& of) : body(of), operands(of), expression(body.values(), given_to_step(body, operands)) {}

void append_division(std::vector<std::int64_t>& key, const Division& division) {
  key.insert(key.end(), {division.axis, std::ssize(division.shape), std::ssize(division.ranges)});
  key.insert(key.end(), division.shape.begin(), division.shape.end());
  for (const auto [first, end] : division.ranges) key.insert(key.end(), {first, end});
}

}  // namespace weft::mpi

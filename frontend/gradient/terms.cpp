#include "frontend/gradient/terms.hpp"

#include <algorithm>
#include <utility>

#include "frontend/gradient/derivative.hpp"
#include "frontend/gradient/stored_window.hpp"
#include "graph/kinds.hpp"

namespace weft::autodiff {
namespace {

using detail::Formula;
using runtime::AxisMap;
using runtime::NodeKind;
using runtime::NodeRecord;
using runtime::record_of;
using runtime::words_in;

// The first word of a key says what kind of term it is for. That of an op is below all of these.
constexpr std::uint64_t scalar_key = 1 << 16;
constexpr std::uint64_t stored_key = 2 << 16;
constexpr std::uint64_t value_key = 3 << 16;

}  // namespace

bool Term::passes_to(std::size_t input) const {
  if (!detail::is_inexact(node->dtype) || node->layout->size == 0) return false;
  return !op || has_derivative(*op, input) || (op == Op::Sign && is_complex(node->dtype));
}

Terms::Terms(std::span<const NodeRef> inputs) {
  std::unordered_map<const Node*, int> seen;
  for (const NodeRef& input : inputs) {
    for (const Node* node : nodes_under(*input, seen)) {
      if (record_of(*node).kind != NodeKind::Elementwise) continue;
      const std::span scalars = record_of(*node).words().subspan(words_in<Formula>);
      for (std::size_t word = 0; word < scalars.size(); word += words_in<detail::ScalarValue>)
        scalars_of_inputs_.insert(runtime::read_words<detail::ScalarValue>(&scalars[word]).bits);
    }
  }
}

TermId Terms::add(const NodeRef& root) {
  roots_.push_back(root);
  for (const Node* node : nodes_under(*root, by_address_)) by_address_[node] = add_node(*node);
  return by_address_[root.get()];
}

TermId Terms::append(Term term) {
  terms_.push_back(std::move(term));
  return size() - 1;
}

template <class Make>
TermId Terms::find_or_add(const Key& key, const Make& make) {
  const auto [place, is_new] = by_key_.try_emplace(key, size());
  return is_new ? append(make()) : place->second;
}

TermId Terms::add_node(const Node& node) {
  const NodeRecord& record = record_of(node);
  if (record.kind == NodeKind::Load) return add_stored(NodeRef::share(&node));
  if (record.kind == NodeKind::Elementwise) return add_formula(record);
  if (record.kind == NodeKind::Reduce &&
      runtime::attributes_of<kind::Reduce>(record).reducer == runtime::Reducer::Dot &&
      record.inputs()[0]->layout->size > 0)
    return add_dot(record);
  Term term{NodeRef::share(&node)};
  for (const Node* input : record.inputs()) term.inputs.push_back(by_address_[input]);
  return append(std::move(term));
}

TermId Terms::add_stored(const NodeRef& node) {
  const Key key = {stored_key | static_cast<std::uint64_t>(node->dtype), runtime::address_of(*node),
                   record_of(*node->layout).id, record_of(*node).is_detached};
  return find_or_add(key, [&] { return Term{node}; });
}

TermId Terms::add_formula(const NodeRecord& node) {
  const auto formula = runtime::read_words<Formula>(node.words().data());
  const std::uint64_t* next_scalar = node.words().data() + words_in<Formula>;
  auto next_input = node.inputs().begin();
  std::vector<TermId> stack;
  for (std::int64_t position = 0; position < formula.size; ++position) {
    const Formula::Token step = formula.steps[position];
    if (step.op == Formula::Token::node) {
      stack.push_back(by_address_[*next_input++]);
    } else if (step.op == Formula::Token::scalar) {
      const auto scalar = runtime::read_words<detail::ScalarValue>(next_scalar);
      next_scalar += words_in<detail::ScalarValue>;
      const Key key = scalars_of_inputs_.contains(scalar.bits)
                          ? Key{value_key | static_cast<std::uint64_t>(step.dtype), scalar.bits}
                          : Key{scalar_key, scalar.identity};
      stack.push_back(find_or_add(key, [&] { return Term{to_node(detail::Argument(step.dtype, scalar))}; }));
    } else {
      const std::vector<TermId> inputs(stack.end() - info_of(step.op).arity, stack.end());
      stack.resize(stack.size() - inputs.size());
      Key key = {static_cast<std::uint64_t>(step.op) << 8 | static_cast<std::uint64_t>(step.dtype)};
      std::ranges::copy(inputs, key.begin() + 1);
      stack.push_back(find_or_add(key, [&] {
        if (position + 1 == formula.size) return Term{NodeRef::share(&node), inputs, step.op};
        std::array<NodeRef, detail::max_arity> operands;
        std::ranges::transform(inputs, operands.begin(), [this](TermId id) { return (*this)[id].node; });
        return Term{detail::apply_op(step.op, step.dtype, std::span(operands).first(inputs.size())), inputs, step.op};
      }));
    }
  }
  return stack.back();
}

TermId Terms::add_dot(const NodeRecord& node) {
  // Each axis stays in one factor at least, and the summed one in both.
  const std::uint64_t summed = std::uint64_t{1} << runtime::attributes_of<kind::Reduce>(node).axis;
  const std::uint64_t first = repeated_axes(*node.inputs()[0]) & ~summed;
  const std::uint64_t second = repeated_axes(*node.inputs()[1]) & ~summed & ~first;
  Term term{.node = NodeRef::share(&node), .factor_axes = std::vector<detail::Labels>(2)};
  term.inputs = {add_factor(*node.inputs()[0], first, term.factor_axes[0]),
                 add_factor(*node.inputs()[1], second, term.factor_axes[1])};
  return append(std::move(term));
}

// The axes keep the order of the factor's own memory or input, so that its gradient needs no transposing.
TermId Terms::add_factor(const Node& factor, std::uint64_t dropped, detail::Labels& axes) {
  if (runtime::is_stored(factor)) {
    const CompactWindow window = compact(factor, dropped);
    for (const std::int64_t axis : window.axes) axes.push_back(axis);
    return add_stored(window.node);
  }
  const Shape& shape = factor.layout->shape;
  const Node* const source = record_of(factor).kind == NodeKind::View ? record_of(factor).inputs()[0] : &factor;
  runtime::IndexMap map = source != &factor ? runtime::map_of(factor) : detail::whole_map(shape);
  const auto renumbered = [&](std::int64_t axis) {
    if (axis != AxisMap::absent && !axes.contains(axis)) axes.push_back(axis);
    return axis != AxisMap::absent ? static_cast<std::int64_t>(axes.position_of(axis)) : axis;
  };
  bool is_source = true;
  for (std::int64_t own = 0; AxisMap & read : std::span(map.axes).first(source->layout->shape.size())) {
    read.axis = renumbered(read.axis);
    read.window = static_cast<std::int32_t>(renumbered(read.window));
    is_source = is_source && read.axis == own++ && read.start == AxisMap::absent;
  }
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if ((dropped >> axis & 1) == 0) renumbered(axis);
  }
  map.shape = {};
  for (const std::int64_t axis : axes) map.shape.push_back(shape[axis]);
  if (is_source && map.shape == source->layout->shape) return by_address_[source];
  return append({runtime::remap(source, map), {by_address_[source]}});
}

}  // namespace weft::autodiff

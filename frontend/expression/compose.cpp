#include "frontend/expression/compose.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/check.hpp"
#include "core/storage/node.hpp"
#include "core/storage/replacement.hpp"
#include "graph/kinds.hpp"

namespace weft::detail {
namespace {

using runtime::words_in;

NodeRef formula_node(const Formula& formula, LayoutRef layout, const Slot* slots) {
  std::array<const Node*, max_formula_steps> inputs;
  std::array<std::uint64_t, words_in<Formula> + max_formula_steps * words_in<ScalarValue>> words;
  std::size_t input_count = 0;
  std::size_t word_count = words_in<Formula>;
  runtime::write_words(formula, words.data());
  for (const Formula::Token step : std::span(formula.steps, static_cast<std::size_t>(formula.size))) {
    if (step.op == Formula::Token::node) {
      inputs[input_count++] = (slots++)->node;
    } else if (step.op == Formula::Token::scalar) {
      runtime::write_words((slots++)->scalar, &words[word_count]);
      word_count += words_in<ScalarValue>;
    }
  }
  return runtime::make_node(runtime::NodeKind::Elementwise, formula.dtype(), std::move(layout),
                            {inputs.data(), input_count}, {words.data(), word_count});
}

}  // namespace

long double exact(Number number) {
  if (is_inexact(number.dtype)) return std::bit_cast<double>(number.bits);
  return is_signed(number.dtype) ? static_cast<long double>(static_cast<std::int64_t>(number.bits))
                                 : static_cast<long double>(number.bits);
}

LayoutRef broadcast_unlike(Op op, const Layout* a, const Layout* b, const Layout* c) {
  const Layout* widest = &runtime::scalar_layout;
  LayoutRef made;
  for (const Layout* operand : {a, b, c}) {
    if (operand == nullptr) continue;
    const Layout* const shape = runtime::record_of(*operand).row_major;
    if (shape == widest || runtime::broadcasts_to(shape->shape, widest->shape)) continue;
    if (runtime::broadcasts_to(widest->shape, shape->shape)) {
      widest = shape;
    } else {
      made = runtime::row_major_layout(runtime::broadcast_shapes(name_of(op), widest->shape, shape->shape));
      widest = made.get();
    }
  }
  return LayoutRef::share(widest);
}

NodeRef to_node(const Argument& argument) {
  if (argument.formula != nullptr)
    return formula_node(*argument.formula, LayoutRef::share(argument.layout), argument.slots);
  // Many callers read a stored node's elements themselves, with no evaluation to check it.
  runtime::require_current(*argument.slots[0].node);
  return NodeRef::share(argument.slots[0].node);
}

NodeRef to_node(const Argument& argument, DType dtype) { return convert(to_node(argument), dtype); }

NodeRef compose(Op op, std::initializer_list<Term> terms, DType requested) {
  const OpInfo& info = info_of(op);
  runtime::check(std::cmp_equal(terms.size(), info.arity), "an op got the wrong number of operands");
  std::array<OperandType, max_arity> types;
  std::ranges::transform(terms, types.begin(), &Term::type);
  const Inference inferred = infer(op, types.data(), requested);
  if (!inferred.is_valid) {
    const DType at_fault = is_complex(requested) ? requested : inferred.operands[0];
    throw TypeError(fmt::format("{}: not defined for {} elements", info.name, name_of(at_fault)));
  }
  if (!is_complex(inferred.operands[0])) {
    if (op == Op::Real || op == Op::Conj) return compose(Op::Positive, terms);
    if (op == Op::Imag) return compose(Op::Where, {false, *terms.begin(), false});
  }

  Formula formula(op, inferred.result);
  formula.size = info.arity + 1;
  formula.steps[info.arity] = formula.steps[0];
  std::array<Slot, max_arity> slots{};
  std::array<const Layout*, max_arity> layouts{};
  std::array<NodeRef, max_arity> complex_scalars;
  for (std::size_t i = 0; const Term& term : terms) {
    if (is_complex(term.number.dtype) && is_complex(inferred.operands[i])) {
      complex_scalars[i] = capture_complex(term.number, inferred.operands[i]);
    }
    if (const Node* const node = term.node.get() != nullptr ? term.node.get() : complex_scalars[i].get()) {
      formula.steps[i] = {Formula::Token::node, node->dtype};
      slots[i].node = node;
      layouts[i] = node->layout;
    } else {
      formula.steps[i] = {Formula::Token::scalar, real_dtype(inferred.operands[i])};
      slots[i].scalar = capture_scalar(term.number, inferred.operands[i], op);
    }
    ++i;
  }
  return formula_node(formula, broadcast_layouts(op, layouts[0], layouts[1], layouts[2]), slots.data());
}

NodeRef apply_op(Op op, DType result, std::span<const NodeRef> operands) {
  Formula formula(op, result);
  formula.size = std::ssize(operands) + 1;
  formula.steps[operands.size()] = formula.steps[0];
  std::array<Slot, max_arity> slots{};
  std::array<const Layout*, max_arity> layouts{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    formula.steps[i] = {Formula::Token::node, operands[i]->dtype};
    slots[i].node = operands[i].get();
    layouts[i] = operands[i]->layout;
  }
  return formula_node(formula, broadcast_layouts(op, layouts[0], layouts[1], layouts[2]), slots.data());
}

NodeRef convert(NodeRef node, DType dtype) {
  return node->dtype == dtype ? std::move(node) : compose(Op::Cast, {std::move(node)}, dtype);
}

}  // namespace weft::detail

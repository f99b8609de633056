#include "frontend/gradient/derivative.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>
#include <utility>
#include <vector>

#include "core/process/check.hpp"
#include "core/process/lifetime.hpp"

namespace weft::gradient {
namespace {

constexpr std::string_view variables = "xyzr";

struct Step {
  enum class Kind : std::uint8_t { Number, Variable, Apply };
  Kind kind;
  double number = 0;
  std::size_t variable = 0;
  Op op{};
};
using Steps = std::vector<Step>;  ///< In postfix order.

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::array<Steps, detail::max_arity> parse() && {
    std::array<Steps, detail::max_arity> formulas;
    for (Steps& formula : formulas) {
      if (peek() != ';' && peek() != '\0') sum();
      formula = std::exchange(steps_, {});
      if (peek() != '\0') expect(';');
    }
    return formulas;
  }

 private:
  char peek() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.empty() ? '\0' : rest_.front();
  }
  bool take(char symbol) {
    const bool is_next = peek() == symbol;
    if (is_next) rest_.remove_prefix(1);
    return is_next;
  }
  void expect(char symbol) { runtime::check(take(symbol), "a derivative in the op table is malformed"); }
  void apply(Op op) { steps_.push_back({.kind = Step::Kind::Apply, .op = op}); }

  void sum() {
    product();
    for (char symbol = peek(); take('+') || take('-'); symbol = peek()) {
      product();
      apply(symbol == '+' ? Op::Add : Op::Subtract);
    }
  }

  void product() {
    factor();
    for (char symbol = peek(); take('*') || take('/'); symbol = peek()) {
      factor();
      apply(symbol == '*' ? Op::Multiply : Op::Divide);
    }
  }

  void factor() {
    if (number()) return;
    if (take('-')) {
      factor();
      return apply(Op::Negative);
    }
    if (!take('(')) return name();
    sum();
    expect(')');
  }

  bool number() {
    if (peek() >= 'a') return false;  // `from_chars` would take "inf" and "nan" too.
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc()) return false;
    rest_ = {end, rest_.end()};
    steps_.push_back({.kind = Step::Kind::Number, .number = value});
    return true;
  }

  void name() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" (),;"));
    rest_.remove_prefix(word.size());
    if (word.size() == 1 && variables.find(word) != std::string_view::npos)
      return steps_.push_back({.kind = Step::Kind::Variable, .variable = variables.find(word)});
    const auto* const info = std::ranges::find(detail::op_table, word, &detail::OpInfo::name);
    runtime::check(info != std::end(detail::op_table), "a derivative in the op table names no op");
    for (int operand = 0; operand < info->arity; ++operand) {
      expect(operand == 0 ? '(' : ',');
      sum();
    }
    expect(')');
    apply(info->op);
  }

  std::string_view rest_;
  Steps steps_;
};

struct Table {
  Table() {
    for (const detail::OpInfo& info : detail::op_table) by_op.push_back(Parser(info.derivatives).parse());
  }
  std::vector<std::array<Steps, detail::max_arity>> by_op;
};

const Steps& steps_of(Op op, std::size_t operand) {
  return runtime::immortal<Table>().by_op[static_cast<std::size_t>(op)][operand];
}

/// Replaces the op's operands on the stack by its result.
void apply_to(std::vector<NodeRef>& stack, Op op, DType work) {
  const detail::OpInfo& info = info_of(op);
  const bool is_test = info.rule == detail::TypeRule::Comparison || info.rule == detail::TypeRule::Logical ||
                       info.rule == detail::TypeRule::Predicate;
  const auto first = stack.end() - info.arity;
  NodeRef result = detail::apply_op(op, is_test ? DType::Bool : work, {first, stack.end()});
  stack.erase(first, stack.end());
  stack.push_back(std::move(result));
}

}  // namespace

bool has_derivative(Op op, std::size_t operand) { return !steps_of(op, operand).empty(); }

NodeRef derivative(Op op, std::size_t operand, std::span<const NodeRef> operands, const NodeRef& result) {
  const DType work = cotangent_dtype(result->dtype);
  const auto variable = [&](std::size_t number) {
    const bool is_condition = info_of(op).rule == detail::TypeRule::Selection && number == 0;
    return convert(variables[number] == 'r' ? result : operands[number], is_condition ? DType::Bool : work);
  };
  std::vector<NodeRef> stack;
  for (const Step& step : steps_of(op, operand)) {
    switch (step.kind) {
      case Step::Kind::Number: stack.push_back(constant(work, step.number)); break;
      case Step::Kind::Variable: stack.push_back(variable(step.variable)); break;
      case Step::Kind::Apply: apply_to(stack, step.op, work); break;
    }
  }
  return std::move(stack.back());
}

}  // namespace weft::gradient

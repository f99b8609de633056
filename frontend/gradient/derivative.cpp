// One line for each op of the table.

#include "frontend/gradient/derivative.hpp"

#include <array>
#include <bit>
#include <numbers>
#include <vector>

#include "core/process/lifetime.hpp"
#include "graph/math/builder.hpp"

// An op that is left out would pass no gradient, in silence, so that is an error even where warnings are not.
#pragma GCC diagnostic error "-Wswitch"

namespace weft::autodiff {
namespace {
namespace recipes {

using math::primitive;
using math::Value;

/// An op as a function. These recipes become lazy nodes, so they may use any op and not just the primitives.
struct Named {
  Op op;
  Value operator()(Value x) const { return primitive(op, x.dtype, {x}); }
  Value operator()(math::Operand a, math::Operand b) const { return combine(op, a, b); }
};

constexpr Named chain{Op::Chain}, copysign{Op::CopySign}, cos{Op::Cos}, cosh{Op::Cosh}, exp{Op::Exp},
    floor_divide{Op::FloorDivide}, hypot{Op::Hypot}, log{Op::Log}, logical_and{Op::LogicalAnd},
    logical_not{Op::LogicalNot}, pow{Op::Pow}, rsqrt{Op::Rsqrt}, sigmoid{Op::Sigmoid}, sign{Op::Sign}, sin{Op::Sin},
    sinh{Op::Sinh}, square{Op::Square}, digamma{Op::Digamma};

/// The slope of digamma, in ops that have slopes in turn.
Value trigamma(Value x) {
  constexpr int steps = 10;
  constexpr double bernoulli[] = {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6};
  const Value is_negative = x < 0;
  const Value z = where(is_negative, 1 - x, x);
  const Value inverse = 1 / (z + steps);
  Value sum = inverse * (1 + inverse * (0.5 + inverse * polynomial(square(inverse), bernoulli)));
  for (int k = steps; k-- > 0;) sum = sum + square(1 / (z + k));
  return where(is_negative, square(std::numbers::pi / sin(std::numbers::pi * (x - round(x)))) - sum, sum);
}

/// The derivatives of `r = op(x, y, z)` by x, y and z in turn, for real floats. One that is left out is zero.
std::vector<Value> derivatives(Op op, Value x, Value y, Value r) {
  const Value none{};
  const auto number = [r](double value) { return math::constant(r, value); };
  const Value one = number(1);
  const auto share_unless = [&](Value loses) { return where(loses, 0, where(x == y, 0.5, one)); };

  switch (op) {
    case Op::Add:
    case Op::Complex: return {one, one};
    case Op::Subtract: return {one, number(-1)};
    case Op::Multiply:
    case Op::Chain: return {y, x};
    case Op::Divide: return {1 / y, -r * (1 / y)};
    case Op::Remainder: return {one, -floor_divide(x, y)};
    case Op::Pow: return {chain(y, pow(x, y - 1)), chain(r, log(where(x == 0, 1, x)))};
    case Op::Negative: return {number(-1)};
    case Op::Abs: return {sign(x)};
    case Op::Square: return {2 * x};
    case Op::Reciprocal: return {-r * r};
    case Op::Maximum: return {share_unless(x < y), share_unless(y < x)};
    case Op::Minimum: return {share_unless(y < x), share_unless(x < y)};
    case Op::Fma: return {y, x, one};
    case Op::Where: return {none, x, logical_not(x)};
    case Op::CopySign: return {sign(x) * copysign(1, y)};
    case Op::Imag: return {number(0)};
    case Op::DetachZero: return {x != 0};

    case Op::Sqrt: return {0.5 / r};
    case Op::Rsqrt: return {-0.5 * r * r * r};
    case Op::Cbrt: return {1 / (3 * r * r)};
    case Op::Hypot: return {where(r == 0, 0, x / r), where(r == 0, 0, y / r)};
    case Op::Exp: return {r};
    case Op::Exp2: return {std::numbers::ln2 * r};
    case Op::Expm1: return {exp(x)};
    case Op::Log: return {1 / x};
    case Op::Log1p: return {1 / (1 + x)};
    case Op::Log2: return {std::numbers::log2e / x};
    case Op::Log10: return {std::numbers::log10e / x};
    case Op::LogAddExp: {
      const Value are_equal_infinities = logical_and(primitive(Op::IsInf, DType::Bool, {x}), x == y);
      return {where(are_equal_infinities, 0.5, sigmoid(x - y)), where(are_equal_infinities, 0.5, sigmoid(y - x))};
    }
    case Op::Sigmoid: return {r * sigmoid(-x)};
    case Op::Erf: return {2 * std::numbers::inv_sqrtpi * exp(-x * x)};
    case Op::Erfc: return {-2 * std::numbers::inv_sqrtpi * exp(-x * x)};
    case Op::Erfinv: return {0.5 / std::numbers::inv_sqrtpi * exp(r * r)};
    case Op::Gamma: return {r * digamma(x)};
    case Op::Lgamma: return {digamma(x)};
    case Op::Digamma: return {trigamma(x)};

    case Op::Sin: return {cos(x)};
    case Op::Cos: return {-sin(x)};
    case Op::Tan: return {1 + r * r};
    case Op::Asin: return {rsqrt((1 - x) * (1 + x))};
    case Op::Acos: return {-rsqrt((1 - x) * (1 + x))};
    case Op::Atan: return {1 / (1 + x * x)};
    case Op::Atan2: return {y / hypot(x, y) / hypot(x, y), -x / hypot(x, y) / hypot(x, y)};
    case Op::Sinh: return {cosh(x)};
    case Op::Cosh: return {sinh(x)};
    case Op::Tanh: {
      // 1 - r * r would cancel to zero in the tails. `abs` in place of `where` would spoil the third derivative at 0.
      const Value small = exp(2 * where(x < 0, x, -x));
      return {4 * small / square(1 + small)};
    }
    case Op::Asinh: return {1 / hypot(x, 1)};
    case Op::Acosh: return {rsqrt(x - 1) * rsqrt(x + 1)};
    case Op::Atanh:
      return {1 / ((1 - x) * (1 + x))};

      // clang-format off
    case Op::Positive: case Op::FirstOfEquals: case Op::NextAfter: case Op::Real: case Op::Conj: case Op::Cast: case Op::Saturate: return {one};

    // Flat between their jumps, or on purpose.
    case Op::FloorDivide: case Op::Sign: case Op::Floor: case Op::Ceil: case Op::Trunc: case Op::Round: case Op::Detach:
    // Their results are integers or bools.
    case Op::BitwiseAnd: case Op::BitwiseOr: case Op::BitwiseXor: case Op::BitwiseInvert: case Op::LeftShift:
    case Op::RightShift: case Op::Equal: case Op::NotEqual: case Op::Less: case Op::LessEqual: case Op::Greater:
    case Op::GreaterEqual: case Op::LogicalAnd: case Op::LogicalOr: case Op::LogicalXor: case Op::LogicalNot:
    case Op::IsFinite: case Op::IsInf: case Op::IsNan: case Op::SignBit: case Op::RandomBits:
    // No expression holds these.
    case Op::Bitcast: case Op::ConvertInRange: case Op::ShiftLeftInRange: case Op::ShiftRightInRange:
    case Op::QuotientInRange: case Op::PickLess: case Op::PickGreater: break;
      // clang-format on
  }
  return {};
}

/// The number of the input that stands for an op's result.
constexpr std::size_t result_input = detail::max_arity;

/// The recipes by op and operand. They are written in float64, which stands for the dtype of the cotangent.
struct Table {
  Table() {
    for (const detail::OpInfo& info : detail::op_table) {
      math::Builder builder(/*has_fma=*/false);
      const Value x = builder.input(0, info.rule == detail::TypeRule::Selection ? DType::Bool : DType::Float64);
      const Value y = builder.input(1, DType::Float64);
      auto& by_operand = by_op.emplace_back();
      for (std::size_t i = 0; const Value value : derivatives(info.op, x, y, builder.input(result_input, y.dtype))) {
        by_operand[i++] = value.builder != nullptr ? builder.finish(value) : math::Recipe();
      }
    }
  }
  std::vector<std::array<math::Recipe, detail::max_arity>> by_op;
};

const math::Recipe& of(Op op, std::size_t operand) {
  return runtime::immortal<Table>().by_op[static_cast<std::size_t>(op)][operand];
}

}  // namespace recipes
}  // namespace

bool has_derivative(Op op, std::size_t operand) { return !recipes::of(op, operand).steps.empty(); }

NodeRef derivative(Op op, std::size_t operand, std::span<const NodeRef> operands, const NodeRef& result) {
  const math::Recipe& recipe = recipes::of(op, operand);
  const auto node_of = [&](const auto& self, int position) -> NodeRef {
    const math::RecipeStep& step = recipe.steps[static_cast<std::size_t>(position)];
    const DType dtype = step.dtype == DType::Bool ? DType::Bool : cotangent_dtype(result->dtype);
    if (step.kind == math::RecipeStep::Kind::Constant) return constant(dtype, std::bit_cast<double>(step.bits));
    if (step.kind == math::RecipeStep::Kind::Input)
      return convert(step.bits == recipes::result_input ? result : operands[step.bits], dtype);
    const auto arity = static_cast<std::size_t>(info_of(step.op).arity);
    std::array<NodeRef, detail::max_arity> arguments;
    for (std::size_t i = 0; i < arity; ++i) arguments[i] = self(self, step.arguments[i]);
    return detail::apply_op(step.op, dtype, std::span(arguments).first(arity));
  };
  return node_of(node_of, recipe.result);
}

}  // namespace weft::autodiff

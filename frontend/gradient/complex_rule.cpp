// The gradients of the ops that take or give complex numbers. The cotangent of z = x + iy is dL/dx + i dL/dy.

#include <numbers>

#include "core/process/check.hpp"
#include "frontend/gradient/backward_step.hpp"

namespace weft::autodiff {
namespace {

NodeRef of(Op op, const NodeRef& z) { return compose(op, {z}); }
NodeRef of(Op op, const detail::Term& a, const detail::Term& b) { return compose(op, {a, b}); }
NodeRef inverse(const NodeRef& z) { return of(Op::Reciprocal, z); }
NodeRef times_i(const NodeRef& z) { return of(Op::Complex, negated(of(Op::Imag, z)), of(Op::Real, z)); }

/// The derivative of an analytic `r = op(z, w)` by one operand. An inverse function's comes from its result, and so
/// is on the same branch.
NodeRef slope_of(Op op, std::size_t operand, const NodeRef& z, const NodeRef& w, const NodeRef& r) {
  switch (op) {
    case Op::Multiply: return operand == 0 ? w : z;
    case Op::Divide: return operand == 0 ? inverse(w) : negated(of(Op::Divide, r, w));
    case Op::Pow:
      if (operand == 0) return compose(Op::Where, {w, of(Op::Multiply, w, of(Op::Pow, z, of(Op::Subtract, w, 1))), 0});
      return of(Op::Multiply, r, of(Op::Log, compose(Op::Where, {z, z, 1})));
    case Op::Square: return of(Op::Add, z, z);
    case Op::Reciprocal: return negated(of(Op::Square, r));
    case Op::Sqrt: return inverse(of(Op::Add, r, r));
    case Op::Exp: return r;
    case Op::Expm1: return of(Op::Exp, z);
    case Op::Log: return inverse(z);
    case Op::Log1p: return inverse(of(Op::Add, z, 1));
    case Op::Log2: return of(Op::Divide, std::numbers::log2e, z);
    case Op::Log10: return of(Op::Divide, std::numbers::log10e, z);
    case Op::Sin: return of(Op::Cos, z);
    case Op::Cos: return negated(of(Op::Sin, z));
    case Op::Tan: return of(Op::Square, inverse(of(Op::Cos, z)));
    case Op::Asin: return inverse(of(Op::Cos, r));
    case Op::Acos: return negated(inverse(of(Op::Sin, r)));
    case Op::Atan: return inverse(of(Op::Add, 1, of(Op::Square, z)));
    case Op::Sinh: return of(Op::Cosh, z);
    case Op::Cosh: return of(Op::Sinh, z);
    case Op::Tanh: return of(Op::Square, inverse(of(Op::Cosh, z)));
    case Op::Asinh: return inverse(of(Op::Cosh, r));
    case Op::Acosh: return inverse(of(Op::Sinh, r));
    case Op::Atanh: return inverse(of(Op::Subtract, 1, of(Op::Square, z)));
    default: runtime::fail("a complex op has no derivative");
  }
}

}  // namespace

NodeRef complex_cotangent(const BackwardStep& step, std::size_t input) {
  const NodeRef& g = step.cotangent;
  const NodeRef& z = step.input(0);
  const NodeRef zero = constant(real_dtype(g->dtype), 0);
  const auto scaled = [&](const NodeRef& x, const NodeRef& factor) { return step.scale(x, factor); };
  const auto opposite = [&](const NodeRef& x) { return scaled(x, constant(zero->dtype, -1)); };
  switch (*step.term.op) {
    case Op::Add:
    case Op::Positive:
    case Op::Real:
    case Op::Cast: return g;
    case Op::Subtract: return input == 0 ? g : opposite(g);
    case Op::Negative: return opposite(g);
    case Op::Imag: return of(Op::Complex, zero, g);
    case Op::Conj: return of(Op::Complex, of(Op::Real, g), opposite(of(Op::Imag, g)));
    case Op::Complex: return of(input == 0 ? Op::Real : Op::Imag, g);
    case Op::Where: return chain(g, input == 1 ? convert(z, DType::Bool) : of(Op::LogicalNot, z));
    case Op::Abs: return scaled(g, of(Op::Sign, z));
    case Op::Sign: {  // Only a turn changes it.
      const NodeRef turn = of(Op::Imag, scaled(g, of(Op::Conj, step.value)));
      return scaled(turn, compose(Op::Where, {z, of(Op::Divide, times_i(step.value), of(Op::Abs, z)), 0}));
    }
    default: break;
  }
  const NodeRef slope =
      slope_of(*step.term.op, input, step.widened(0), step.widened(step.term.inputs.size() - 1), step.value);
  return scaled(g, of(Op::Conj, slope));
}

}  // namespace weft::autodiff

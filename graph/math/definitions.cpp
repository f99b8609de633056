// One line for each op of the table. The switch has no default, so the compiler names an op that was left out.

#include "core/process/check.hpp"
#include "graph/math/float_format.hpp"
#include "graph/math/formulas.hpp"
#include "graph/math/random_bits.hpp"

namespace weft::math {
namespace {

// A pick returns its second operand for equals and for NaNs. That leaves only a NaN in `y` to deal with, and testing
// for it does not lengthen the dependency chain of a reduction that accumulates in `x`.
Value extremum(Op pick, Value x, Value y) {
  const Value picked = combine(pick, y, x);
  return is_float(x.dtype) ? nan_if(y != y, picked) : picked;
}

}  // namespace

Value define(Signature signature, std::span<const Value> operands) {
  if (is_half(signature.operand) || is_half(signature.result)) return define_for_halves(signature, operands);

  const Op op = signature.op;
  const Value x = operands.front();
  const Value y = operands[operands.size() > 1 ? 1 : 0];
  const Value z = operands.back();
  const bool floats = is_float(signature.operand);
  const bool bools = signature.operand == DType::Bool;
  const auto unary_primitive = [&] { return primitive(op, signature.result, {x}); };

  switch (op) {
    case Op::Add: return bools ? x | y : x + y;
    case Op::Subtract: return x - y;
    case Op::Multiply: return bools ? x & y : x * y;
    case Op::Divide: return x / y;
    case Op::FloorDivide: return floats ? float_floor_divide(x, y) : integer_floor_divide(x, y);
    case Op::Remainder: return floats ? float_remainder(x, y) : integer_remainder(x, y);
    case Op::Pow: return floats ? float_pow(x, y) : integer_pow(x, y);
    case Op::Negative: return -x;
    case Op::Positive:
    case Op::Detach:
    case Op::FirstOfEquals:
    case Op::DetachZero: return x;
    case Op::Abs: return floats ? fabs(x) : is_signed(x.dtype) ? pick_greater(x, -x) : x;
    case Op::Sign: return floats ? float_sign(x) : integer_sign(x);
    case Op::Chain: return where(bits_of(x) != 0, -(0 - x * y), 0);
    case Op::Square: return x * x;
    case Op::Reciprocal: return floats ? 1 / x : integer_reciprocal(x);
    case Op::Maximum: return bools ? x | y : extremum(Op::PickGreater, x, y);
    case Op::Minimum: return bools ? x & y : extremum(Op::PickLess, x, y);
    case Op::Fma: return floats ? primitive(op, x.dtype, {x, y, z}) : x * y + z;

    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Round: return floats ? unary_primitive() : x;

    case Op::BitwiseAnd:
    case Op::LogicalAnd: return x & y;
    case Op::BitwiseOr:
    case Op::LogicalOr: return x | y;
    case Op::BitwiseXor:
    case Op::LogicalXor: return x ^ y;
    case Op::BitwiseInvert:
    case Op::LogicalNot: return ~x;
    case Op::LeftShift: return left_shift(x, y);
    case Op::RightShift: return right_shift(x, y);

    case Op::Equal: return x == y;
    case Op::NotEqual: return x != y;
    case Op::Less: return x < y;
    case Op::LessEqual: return x <= y;
    case Op::Greater: return x > y;
    case Op::GreaterEqual: return x >= y;
    case Op::Where: return where(x, y, z);

    case Op::IsFinite: return fabs(x) < infinity;
    case Op::IsInf: return fabs(x) == infinity;
    case Op::IsNan: return x != x;
    case Op::SignBit: return signbit(x);
    case Op::CopySign: return copysign(x, y);
    case Op::NextAfter: return nextafter(x, y);

    case Op::Sqrt: return sqrt(x);
    case Op::Rsqrt: return 1 / sqrt(x);
    case Op::Cbrt: return cbrt(x);
    case Op::Hypot: return call(Routine::Hypot, x, y);
    case Op::Exp: return exp(x);
    case Op::Exp2: return exp2(x);
    case Op::Expm1: return call(Routine::Expm1, x);
    case Op::Log: return log(x);
    case Op::Log1p: return log1p(x);
    case Op::Log2: return call(Routine::Log2, x);
    case Op::Log10: return call(Routine::Log10, x);
    case Op::LogAddExp: return logaddexp(x, y);
    case Op::Sigmoid: return sigmoid(x);

    case Op::Erf: return erf(x);
    case Op::Erfc: return erfc(x);
    case Op::Erfinv: return erfinv(x);
    case Op::Gamma: return gamma(x);
    case Op::Lgamma: return lgamma(x);
    case Op::Digamma: return digamma(x);

    case Op::Sin: return sin(x);
    case Op::Cos: return cos(x);
    case Op::Tan: return call(Routine::Tan, x);
    case Op::Asin: return call(Routine::Asin, x);
    case Op::Acos: return call(Routine::Acos, x);
    case Op::Atan: return call(Routine::Atan, x);
    case Op::Atan2: return call(Routine::Atan2, x, y);
    case Op::Sinh: return sinh(x);
    case Op::Cosh: return cosh(x);
    case Op::Tanh: return tanh(x);
    case Op::Asinh: return asinh(x);
    case Op::Acosh: return acosh(x);
    case Op::Atanh: return call(Routine::Atanh, x);

    case Op::Real:
    case Op::Conj: return x;
    case Op::Imag: return constant(x, 0);
    case Op::Complex: runtime::fail("a complex node was not split");
    case Op::RandomBits: return scramble(x * random_step + y);

    case Op::Cast: return cast(x, signature.result);
    case Op::Saturate: return saturate(x, signature.result);

    case Op::Bitcast:
    case Op::ConvertInRange: return unary_primitive();
    case Op::ShiftLeftInRange:
    case Op::ShiftRightInRange:
    case Op::QuotientInRange:
    case Op::PickLess:
    case Op::PickGreater: break;
  }
  return combine(op, x, y);
}

}  // namespace weft::math

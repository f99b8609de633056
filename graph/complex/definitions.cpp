// One line for each op that takes or gives complex numbers.

#include <numbers>

#include "core/process/check.hpp"
#include "graph/complex/formulas.hpp"

namespace weft::complex_math {
namespace {

/// To a real dtype other than bool, the imaginary part is dropped.
Complex conversion(math::Signature signature, Complex z) {
  if (signature.result == DType::Bool) return {~is_zero(z)};
  if (!is_complex(signature.result)) return {convert(z.real, signature.result)};
  if (is_complex(signature.operand)) return convert(z, real_dtype(signature.result));
  const Value real = convert(z.real, real_dtype(signature.result));
  return {real, constant(real, 0)};
}

}  // namespace

Complex define(math::Signature signature, std::span<const Complex> operands) {
  const Complex z = operands.front();
  const Complex w = operands[operands.size() > 1 ? 1 : 0];
  const auto [x, y] = z;

  switch (signature.op) {
    case Op::Add: return {x + w.real, y + w.imaginary};
    case Op::Subtract: return {x - w.real, y - w.imaginary};
    case Op::Multiply: return z * w;
    case Op::Divide: return z / w;
    case Op::Pow: return pow(z, w);
    case Op::Negative: return {-x, -y};
    case Op::Positive: return z;
    case Op::Abs: return {abs(z)};
    case Op::Sign: return sign(z);
    case Op::Square: return z * z;
    case Op::Reciprocal: return reciprocal(z);
    case Op::Round: return {round(x), round(y)};

    case Op::Equal: return {(x == w.real) & (y == w.imaginary)};
    case Op::NotEqual: return {(x != w.real) | (y != w.imaginary)};
    case Op::Where: return where(x, w, operands.back());
    case Op::IsFinite: return {isfinite(x) & isfinite(y)};
    case Op::IsInf: return {isinf(z)};
    case Op::IsNan: return {isnan(x) | isnan(y)};

    case Op::Sqrt: return sqrt(z);
    case Op::Exp: return exp(z);
    case Op::Expm1: return expm1(z);
    case Op::Log: return log(z);
    case Op::Log1p: return log1p(z);
    case Op::Log2: return scaled(log(z), std::numbers::log2e);
    case Op::Log10: return scaled(log(z), std::numbers::log10e);

    case Op::Sin: return swapped(sinh(swapped(z)));
    case Op::Cos: return cosh(Complex{-y, x});
    case Op::Tan: return swapped(tanh(swapped(z)));
    case Op::Asin: return asin(z);
    case Op::Acos: return acos(z);
    case Op::Atan: return swapped(atanh(swapped(z)));
    case Op::Sinh: return sinh(z);
    case Op::Cosh: return cosh(z);
    case Op::Tanh: return tanh(z);
    case Op::Asinh: return swapped(asin(swapped(z)));
    case Op::Acosh: return acosh(z);
    case Op::Atanh: return atanh(z);

    case Op::Real: return {x};
    case Op::Imag: return {y};
    case Op::Conj: return {x, -y};
    case Op::Complex: return {x, w.real};
    case Op::Cast: return conversion(signature, z);
    default: runtime::fail("an op has no meaning for complex numbers");
  }
}

}  // namespace weft::complex_math

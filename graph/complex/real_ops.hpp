#pragma once

// The real ops in which complex formulas are written. They borrow the builder of recipes and its operators, but each
// step becomes a node of the graph, so it may be any op and not just a primitive.

#include "graph/math/builder.hpp"
#include "graph/math/float_format.hpp"

namespace weft::complex_math {

using detail::Op;
using math::format_of;
using math::infinity;
using math::Operand;
using math::primitive;
using math::Value;

inline Value apply(Op op, Value x) { return primitive(op, x.dtype, {x}); }

inline Value exp(Value x) { return apply(Op::Exp, x); }
inline Value expm1(Value x) { return apply(Op::Expm1, x); }
inline Value log(Value x) { return apply(Op::Log, x); }
inline Value log1p(Value x) { return apply(Op::Log1p, x); }
inline Value sin(Value x) { return apply(Op::Sin, x); }
inline Value cos(Value x) { return apply(Op::Cos, x); }
inline Value tan(Value x) { return apply(Op::Tan, x); }
inline Value sinh(Value x) { return apply(Op::Sinh, x); }
inline Value cosh(Value x) { return apply(Op::Cosh, x); }
inline Value asinh(Value x) { return apply(Op::Asinh, x); }

inline Value atan2(Value y, Value x) { return combine(Op::Atan2, y, x); }
inline Value maximum(Value x, Value y) { return combine(Op::Maximum, x, y); }
inline Value fma(Value x, Value y, Value z) { return primitive(Op::Fma, x.dtype, {x, y, z}); }

inline Value isfinite(Value x) { return fabs(x) < infinity; }
inline Value isinf(Value x) { return fabs(x) == infinity; }
inline Value isnan(Value x) { return x != x; }

/// The sign of a computed NaN differs between CPUs and plans, so it must not reach a number.
inline Value copysign(Operand magnitude, Value sign) {
  return combine(Op::CopySign, magnitude, where(isnan(sign), 0, sign));
}

}  // namespace weft::complex_math

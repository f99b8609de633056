#pragma once

// Elementwise steps. Each operand is first mapped to where its op has derivatives of a moderate size.

#include <cstdint>

#include "tests/frontend/gradient/draft.hpp"

namespace weft::testing::gradient {

enum class Domain : std::uint8_t {
  Any,
  Shifted,  ///< Off the round numbers, where the kinks are, and where earlier steps may have put it exactly.
  Unit,
  Positive,
  AboveOne,
  NotZero,
};

inline Value moved_into(Draft& draft, const Value& x, Domain domain) {
  switch (domain) {
    case Domain::Any: break;
    case Domain::Shifted: return x + draft.real("shift", -0.4, 0.4);
    case Domain::Unit: return squeezed_into(x, -0.9, 0.9);
    case Domain::Positive: return squeezed_into(x, 0.4, 1.9);
    case Domain::AboveOne: return squeezed_into(x, 1.2, 3);
    case Domain::NotZero: return squeezed_into(x, 0.4, 1.9) * (draft.chance("negative") ? -1 : 1);
  }
  return x;
}

struct UnaryOp {
  const char* name;
  Domain domain;
  Value (*apply)(const Value&);
};

struct BinaryOp {
  const char* name;
  Domain first, second;
  Value (*apply)(const Value&, const Value&);
};

#define UNARY(domain, ...) {#__VA_ARGS__, Domain::domain, [](const Value& x) -> Value { return __VA_ARGS__; }}
#define BINARY(first, second, ...) \
  {#__VA_ARGS__, Domain::first, Domain::second, [](const Value& x, const Value& y) -> Value { return __VA_ARGS__; }}

inline const UnaryOp unary_ops[] = {
    UNARY(Any, -x),
    UNARY(Any, +x),
    UNARY(Any, square(x)),
    UNARY(Any, sigmoid(x)),
    UNARY(Any, erf(x)),
    UNARY(Any, erfc(x)),
    UNARY(Any, imag(exp(make_complex(sin(x), x)))),
    UNARY(Any, sin(x)),
    UNARY(Any, cos(x)),
    UNARY(Any, atan(x)),
    UNARY(Any, tanh(x)),
    UNARY(Any, asinh(x)),
    UNARY(Any, 0.7 - x * 1.3),
    UNARY(Any, x / 3 + 1),
    UNARY(Any, pow(x, 0)),
    UNARY(Any, pow(x, 1)),
    UNARY(Any, pow(x, 2)),
    UNARY(Any, pow(x, 3)),
    UNARY(Any, real(conj(x)) + imag(x)),
    UNARY(Any, saturate<double>(x)),
    UNARY(Any, clip(x, -0.43, 0.61)),
    UNARY(Any, maximum(x, 0.13)),
    UNARY(Any, minimum(0.13, x)),
    // The branch that is not taken holds NaN.
    UNARY(Any, where(x > 0.23, sqrt(x), 2 * x)),
    UNARY(Any, where(x < 0.23, x, log(x) * x)),
    UNARY(Shifted, abs(x)),
    UNARY(Shifted, sign(x) * x),
    UNARY(Shifted, floor(x) * x),
    UNARY(Shifted, ceil(x) + x),
    UNARY(Shifted, trunc(3 * x) - x),
    UNARY(Shifted, round(x) * x),
    UNARY(Shifted, angle(x) * x),
    UNARY(Shifted, astype<int>(3 * x) * x),
    UNARY(Shifted, (x > 0) * x),
    UNARY(Shifted, x % 0.7),
    UNARY(Unit, exp(x)),
    UNARY(Unit, exp2(x)),
    UNARY(Unit, erfinv(x)),
    UNARY(Unit, expm1(x)),
    UNARY(Unit, log1p(x)),
    UNARY(Unit, tan(x)),
    UNARY(Unit, asin(x)),
    UNARY(Unit, acos(x)),
    UNARY(Unit, sinh(x)),
    UNARY(Unit, cosh(x)),
    UNARY(Unit, atanh(x)),
    UNARY(Unit, pow(x, 4)),
    UNARY(Unit, pow(2.5, x)),
    UNARY(Positive, sqrt(x)),
    UNARY(Positive, rsqrt(x)),
    UNARY(Positive, gamma(x)),
    UNARY(Positive, lgamma(x)),
    UNARY(Positive, abs(1 / make_complex(x, x* x))),
    UNARY(NotZero, cbrt(x)),
    UNARY(Positive, log(x)),
    UNARY(Positive, log2(x)),
    UNARY(Positive, log10(x)),
    UNARY(Positive, pow(x, 0.5)),
    UNARY(Positive, pow(x, 1.7)),
    UNARY(AboveOne, acosh(x)),
    UNARY(NotZero, reciprocal(x)),
    UNARY(NotZero, 0.6 / x),
    UNARY(NotZero, pow(x, -1)),
    UNARY(NotZero, pow(x, -2)),
};

inline const BinaryOp binary_ops[] = {
    BINARY(Any, Any, x + y),
    BINARY(Any, Any, x - y),
    BINARY(Any, Any, multiply(x, y)),
    BINARY(Any, Any, maximum(x, y)),
    BINARY(Any, Any, minimum(x, y)),
    BINARY(Any, Any, logaddexp(x, y)),
    BINARY(Any, Any, nextafter(x, y)),
    // One formula that reads each operand several times.
    BINARY(Any, Any, tanh(x* y) * x + y / (1 + x * x)),
    BINARY(Any, NotZero, x / y),
    BINARY(Any, NotZero, hypot(x, y)),
    BINARY(NotZero, Any, hypot(x, y)),
    BINARY(NotZero, Any, atan2(x, y)),
    BINARY(Shifted, NotZero, atan2(x, y)),
    BINARY(Shifted, NotZero, remainder(x, y)),
    BINARY(Shifted, NotZero, floor_divide(x, y) * y),
    BINARY(Shifted, Shifted, copysign(x, y)),
    BINARY(Positive, Unit, pow(x, y)),
};

#undef UNARY
#undef BINARY

inline Value unary_step(Draft& draft) {
  const UnaryOp& op = draft.choose(unary_ops);
  return op.apply(moved_into(draft, draft.operand(), op.domain));
}

inline Value binary_step(Draft& draft) {
  const BinaryOp& op = draft.choose(binary_ops);
  Value x = draft.operand();
  Value y = draft.operand_beside(x.shape());
  if (draft.chance("swapped")) std::swap(x, y);
  x = moved_into(draft, x, op.first);
  return op.apply(x, moved_into(draft, y, op.second));
}

inline Value ternary_step(Draft& draft) {
  const Value x = draft.operand();
  const Value y = draft.operand_beside(x.shape());
  const Value z = draft.operand_within(x.shape());
  if (draft.chance("fma", 25)) return fma(x, y, z);
  if (draft.chance("clip", 33)) return clip(x, y - 0.31, z + 0.43);
  if (draft.chance("where a constant mask")) return where(draft.mask(draft.shape_within(x.shape())), x, y);
  draft.note("where x > y + 0.17");
  return where(x > y + 0.17, z, y);
}

inline const StepKind elementwise_steps[] = {
    {"unary", unary_step},   {"unary", unary_step},   {"unary", unary_step},
    {"binary", binary_step}, {"binary", binary_step}, {"ternary", ternary_step},
};

}  // namespace weft::testing::gradient

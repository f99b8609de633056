// Each public name, on one dtype, so that it is known to reach the operation that the other cases check in full.

#include <cstdint>

#include "tests/numpy/script.hpp"

namespace weft::script {
namespace {

Lazy<double> real_at(const Values& v, std::size_t i) { return Lazy<double>(node(v.at(i))); }
Lazy<std::int32_t> int_at(const Values& v, std::size_t i) { return Lazy<std::int32_t>(node(v.at(i))); }

template <Expression X>
Value checked(const X& expression) {
  detail::NodeRef result = detail::to_node(expression);
  if (result->dtype != dtype_of<element_t<X>>) throw InternalError("value_type differs from the run-time dtype");
  return result;
}

}  // namespace

#define CALL(name, ...) {"weft::" #name, [](const Values& v [[maybe_unused]]) { return checked(__VA_ARGS__); }}
#define UNARY(name) CALL(name, weft::name(real_at(v, 0)))
#define BINARY(name) CALL(name, weft::name(real_at(v, 0), real_at(v, 1)))
#define BITWISE(name) CALL(name, weft::name(int_at(v, 0), int_at(v, 1)))
#define REDUCTION(name) CALL(name, weft::name(real_at(v, 0), list(v.at(1)), KeepDims(flag(v.at(2)))))

void add_public_functions(Functions& functions) {
  functions.insert({
      // clang-format off
      UNARY(negative), UNARY(positive), UNARY(abs), UNARY(sign), UNARY(square), UNARY(reciprocal), UNARY(floor),
      UNARY(ceil), UNARY(trunc), UNARY(round), UNARY(logical_not), UNARY(isfinite), UNARY(isinf), UNARY(isnan),
      UNARY(signbit), UNARY(sqrt), UNARY(rsqrt), UNARY(exp), UNARY(expm1), UNARY(log), UNARY(log1p), UNARY(log2),
      UNARY(log10), UNARY(sigmoid), UNARY(erf), UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos),
      UNARY(atan), UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(real),
      UNARY(imag), UNARY(conj),
      BINARY(add), BINARY(subtract), BINARY(multiply), BINARY(divide), BINARY(floor_divide), BINARY(remainder),
      BINARY(pow), BINARY(maximum), BINARY(minimum), BINARY(equal), BINARY(not_equal), BINARY(less), BINARY(less_equal),
      BINARY(greater), BINARY(greater_equal), BINARY(logical_and), BINARY(logical_or), BINARY(logical_xor),
      BINARY(copysign), BINARY(nextafter), BINARY(hypot), BINARY(logaddexp), BINARY(atan2), BINARY(make_complex),
      BITWISE(bitwise_and), BITWISE(bitwise_or), BITWISE(bitwise_xor), BITWISE(bitwise_left_shift),
      BITWISE(bitwise_right_shift),
      BINARY(operator*), BINARY(operator/), BINARY(operator%), BINARY(operator&&), BINARY(operator||),
      BINARY(operator==), BINARY(operator!=), BINARY(operator<), BINARY(operator<=), BINARY(operator>),
      BINARY(operator>=), BITWISE(operator&), BITWISE(operator|), BITWISE(operator^), BITWISE(operator<<),
      BITWISE(operator>>), UNARY(operator!),
      REDUCTION(sum), REDUCTION(prod), REDUCTION(mean), REDUCTION(var), REDUCTION(stddev), REDUCTION(min),
      REDUCTION(max), REDUCTION(argmin), REDUCTION(argmax), REDUCTION(all), REDUCTION(any), REDUCTION(count_nonzero),
      REDUCTION(norm), REDUCTION(logsumexp),
      // clang-format on
      CALL(operator+, v.size() == 1 ? Lazy(+real_at(v, 0)) : Lazy(real_at(v, 0) + real_at(v, 1))),
      CALL(operator-, v.size() == 1 ? Lazy(-real_at(v, 0)) : Lazy(real_at(v, 0) - real_at(v, 1))),
      CALL(operator~, ~int_at(v, 0)),
      CALL(bitwise_invert, bitwise_invert(int_at(v, 0))),
      CALL(fma, fma(real_at(v, 0), real_at(v, 1), real_at(v, 2))),
      CALL(where, where(real_at(v, 0), real_at(v, 1), real_at(v, 2))),
      CALL(clip, clip(real_at(v, 0), real_at(v, 1), real_at(v, 2))),
      CALL(isclose, isclose(real_at(v, 0), real_at(v, 1))),
      CALL(astype, astype<std::uint8_t>(real_at(v, 0))),
      CALL(saturate, saturate<std::uint8_t>(real_at(v, 0))),
      CALL(softmax, softmax(real_at(v, 0), list(v.at(1)))),
      CALL(sample_var, var(real_at(v, 0), 0, Correction{1})),
      CALL(transpose, transpose(real_at(v, 0))),
      CALL(permute_dims, permute_dims(real_at(v, 0), list(v.at(1)))),
      CALL(matrix_transpose, matrix_transpose(real_at(v, 0))),
      CALL(moveaxis, moveaxis(real_at(v, 0), list(v.at(1)), list(v.at(2)))),
      CALL(flip, flip(real_at(v, 0), list(v.at(1)))),
      CALL(expand_dims, expand_dims(real_at(v, 0), list(v.at(1)))),
      CALL(squeeze, squeeze(real_at(v, 0))),
      CALL(broadcast_to, broadcast_to(real_at(v, 0), shape(v.at(1)))),
      CALL(reshape, reshape(real_at(v, 0), {-1, integer(v.at(1))})),
      CALL(arange, arange(integer(v.at(0)), integer(v.at(1)), integer(v.at(2)))),
      CALL(linspace, linspace(integer(v.at(0)), integer(v.at(1)), integer(v.at(2)))),
      CALL(eye, eye(integer(v.at(0)), integer(v.at(1)), integer(v.at(2)))),
  });
}

}  // namespace weft::script

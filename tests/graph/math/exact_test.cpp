// The ops that have one right answer, against plain scalar code.

#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

#include "tests/graph/math/support.hpp"

namespace weft::math::test {
namespace {

/// Holds any 64-bit integer, and any quotient of two.
__extension__ using Wide = __int128;

template <class T, class Result = T>
void check(Op op, std::type_identity_t<Result (*)(T, T)> expected) {
  const Pairs<T> inputs = sample_pairs<T>(4000);
  const Array<T>& x = inputs.x;
  const Array<T>& y = inputs.y;
  for (const bool has_fma : fma_settings()) {
    const bool is_binary = detail::info_of(op).arity == 2;
    const Array<Result> actual = is_binary ? apply_to<Result>(op, has_fma, x, y) : apply_to<Result>(op, has_fma, x);
    std::size_t i = 0;
    while (i + 1 < x.size() && is_same_value(actual[i], expected(x[i], y[i]))) ++i;
    INFO(name_of(op), " to ", name_of(dtype_of<Result>), " with has_fma = ", has_fma, ": ", describe(x[i]), ", ",
         describe(y[i]), " gives ", describe(actual[i]));
    CHECK(is_same_value(actual[i], expected(x[i], y[i])));
  }
}

Wide floor_quotient(Wide x, Wide y) { return y == 0 ? 0 : x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0); }

template <class T>
T wrapped_power(T base, T exponent) {
  if (Wide{exponent} < 0 && Wide{base} != 1 && Wide{base} != -1) return 0;
  std::uint64_t power = 1;
  auto square = static_cast<std::uint64_t>(base);
  for (auto bits = static_cast<std::uint64_t>(exponent); bits != 0; bits /= 2, square *= square) {
    if (bits % 2 == 1) power *= square;
  }
  return static_cast<T>(power);
}

template <class T>
int shift_count(T count) {
  return Wide{count} < 0 || Wide{count} > 64 ? 64 : static_cast<int>(count);
}

TEST_CASE_TEMPLATE("integer ops are defined for every operand", T, std::int8_t, std::int16_t, std::int32_t,
                   std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t) {
  check<T>(Op::Add, [](T x, T y) { return static_cast<T>(Wide{x} + y); });
  check<T>(Op::Negative, [](T x, T) { return static_cast<T>(-Wide{x}); });
  check<T>(Op::Abs, [](T x, T) { return static_cast<T>(std::max(Wide{x}, -Wide{x})); });
  check<T>(Op::Sign, [](T x, T) { return static_cast<T>(std::clamp<Wide>(x, -1, 1)); });
  check<T>(Op::Square, [](T x, T) { return wrapped_power<T>(x, 2); });
  check<T>(Op::Reciprocal, [](T x, T) { return static_cast<T>(x == 0 ? 0 : 1 / Wide{x}); });
  check<T>(Op::Round, [](T x, T) { return x; });
  check<T>(Op::Maximum, [](T x, T y) { return std::max(x, y); });
  check<T>(Op::FloorDivide, [](T x, T y) { return static_cast<T>(floor_quotient(x, y)); });
  check<T>(Op::Remainder, [](T x, T y) { return static_cast<T>(y == 0 ? 0 : x - floor_quotient(x, y) * y); });
  check<T>(Op::Pow, wrapped_power<T>);
  check<T>(Op::LeftShift, [](T x, T y) { return static_cast<T>(Wide{x} << shift_count(y)); });
  check<T>(Op::RightShift, [](T x, T y) { return static_cast<T>(Wide{x} >> shift_count(y)); });
}

TEST_CASE("arithmetic on bools is logic") {
  for (const Op op : {Op::Add, Op::Maximum, Op::LogicalOr}) check<bool>(op, [](bool x, bool y) { return x || y; });
  for (const Op op : {Op::Multiply, Op::Minimum, Op::LogicalAnd})
    check<bool>(op, [](bool x, bool y) { return x && y; });
  for (const Op op : {Op::Abs, Op::Floor, Op::Positive}) check<bool>(op, [](bool x, bool) { return x; });
  for (const Op op : {Op::BitwiseInvert, Op::LogicalNot}) check<bool>(op, [](bool x, bool) { return !x; });
  check<bool>(Op::Greater, [](bool x, bool y) { return x && !y; });
}

/// The quotient and remainder that NumPy gives.
template <class T>
std::pair<T, T> divmod(T x, T y) {
  T rest = std::fmod(x, y);
  if (y == 0) return {x / y, rest};
  T quotient = (x - rest) / y;
  if (rest == 0) {
    rest = std::copysign(T{0}, y);
  } else if ((rest < 0) != (y < 0)) {
    rest += y;
    quotient -= 1;
  }
  if (quotient == 0) return {std::copysign(T{0}, x / y), rest};
  const T below = std::floor(quotient);
  return {quotient - below > T{0.5} ? below + 1 : below, rest};
}

TEST_CASE_TEMPLATE("exact float ops follow NumPy, signed zeros included", T, float, double) {
  check<T>(Op::FloorDivide, [](T x, T y) { return divmod(x, y).first; });
  check<T>(Op::Remainder, [](T x, T y) { return divmod(x, y).second; });
  check<T>(Op::Sign, [](T x, T) { return x > 0 ? 1 : x < 0 ? -1 : std::abs(x); });
  check<T>(Op::CopySign, [](T x, T y) { return std::copysign(x, y); });
  check<T>(Op::NextAfter, [](T x, T y) { return std::nextafter(x, y); });
  check<T, bool>(Op::SignBit, [](T x, T) { return std::signbit(x); });
  check<T, bool>(Op::IsFinite, [](T x, T) { return std::isfinite(x); });
  check<T, bool>(Op::IsInf, [](T x, T) { return std::isinf(x); });
  check<T, bool>(Op::IsNan, [](T x, T) { return std::isnan(x); });
  check<T, bool>(Op::GreaterEqual, [](T x, T y) { return x >= y; });
}

TEST_CASE_TEMPLATE("maximum and minimum propagate NaN and keep the first of equals", T, float, double) {
  check<T>(Op::Maximum, [](T x, T y) { return std::isnan(y) || y > x ? y : x; });
  check<T>(Op::Minimum, [](T x, T y) { return std::isnan(y) || y < x ? y : x; });
}

TEST_CASE_TEMPLATE("a remainder is exact when the quotient rounds up to an integer", T, float, double) {
  Sampler<T> sample;
  Array<T> x(4000);
  Array<T> y(4000);
  for (std::size_t i = 0; i < x.size(); ++i) {
    y[i] = std::abs(sample());
    x[i] = y[i] * std::floor(std::abs(sample()));
  }
  for (const bool has_fma : fma_settings()) {
    const Array<T> actual = apply_to<T>(Op::Remainder, has_fma, x, y);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < x.size(); ++i) wrong += is_same_value(actual[i], std::fmod(x[i], y[i])) ? 0 : 1;
    CHECK(wrong == 0);
  }
}

template <class Result, class T>
Result clamped(T x) {
  using Limits = std::numeric_limits<Result>;
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(x) ? 0 : clamped<Result>(static_cast<Wide>(std::clamp<T>(x, -0x1p70F, 0x1p70F)));
  } else {
    return static_cast<Result>(std::clamp<Wide>(x, Limits::min(), Limits::max()));
  }
}

template <class T, class Result>
void check_conversions() {
  constexpr auto plain = [](T x, T) { return static_cast<Result>(x); };
  if constexpr (!is_integer(dtype_of<Result>)) {
    check<T, Result>(Op::Cast, plain);
    check<T, Result>(Op::Saturate, plain);
  } else if constexpr (std::is_floating_point_v<T>) {
    check<T, Result>(Op::Cast, [](T x, T) { return clamped<Result>(x); });
    check<T, Result>(Op::Saturate, [](T x, T) { return clamped<Result>(std::nearbyint(x)); });
  } else {
    check<T, Result>(Op::Cast, plain);
    check<T, Result>(Op::Saturate, [](T x, T) { return clamped<Result>(x); });
  }
}

TEST_CASE_TEMPLATE("conversions wrap, truncate or saturate", T, bool, std::int8_t, std::int32_t, std::int64_t,
                   std::uint16_t, std::uint64_t, float, double) {
  // half_test.cpp and complex_test.cpp have the dtypes after float64.
  for (std::size_t index = 0; index <= static_cast<std::size_t>(DType::Float64); ++index) {
    visit_dtype(static_cast<DType>(index), []<class Result>(Result) { check_conversions<T, Result>(); });
  }
}

}  // namespace
}  // namespace weft::math::test

#pragma once

// Reductions. All are lazy, and take their options as `sum(x)`, `sum(x, 1)`, `sum(x, {0, 2})`, `sum(x, keepdims)` or
// `sum(x, -1, keepdims)`.

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <weft/detail/capture.hpp>
#include <weft/detail/option_bases.hpp>

namespace weft {

/// The type of `keepdims`.
struct KeepDims : detail::Flag {
  using Flag::Flag;
};

/// Keeps each reduced axis, with extent 1, so that the result broadcasts against the operand.
inline constexpr KeepDims keepdims{true};

/// What `var` and `stddev` take from the count before dividing: NumPy's `ddof`.
struct Correction {
  template <Scalar X>
  explicit constexpr Correction(X correction) : value(static_cast<double>(correction)) {}
  double value;
};

namespace detail {

enum class Statistic : std::uint8_t {
  Sum,
  Prod,
  Mean,
  Var,
  StdDev,
  Min,
  Max,
  ArgMin,
  ArgMax,
  All,
  Any,
  CountNonzero,
  Norm,
  LogSumExp,
  Softmax
};

constexpr DType statistic_dtype(Statistic statistic, DType operand) {
  switch (statistic) {
    case Statistic::Sum:
    case Statistic::Prod:
      return is_inexact(operand) ? operand : integer_dtype(8, is_signed(operand) || operand == DType::Bool);
    case Statistic::Mean: return is_inexact(operand) ? operand : DType::Float64;
    case Statistic::Var:
    case Statistic::StdDev:
    case Statistic::Norm: return is_inexact(operand) ? real_dtype(operand) : DType::Float64;
    case Statistic::Min:
    case Statistic::Max: return operand;
    case Statistic::ArgMin:
    case Statistic::ArgMax:
    case Statistic::CountNonzero: return DType::Int64;
    case Statistic::All:
    case Statistic::Any: return DType::Bool;
    case Statistic::LogSumExp:
    case Statistic::Softmax: break;
  }
  return floating_dtype(operand);
}

/// Whether it compares elements, which complex numbers do not allow.
constexpr bool needs_order(Statistic statistic) {
  return (statistic >= Statistic::Min && statistic <= Statistic::ArgMax) || statistic >= Statistic::LogSumExp;
}

struct ReductionOptions {
  void set(KeepDims keep) { keep_dims = keep.value; }
  void set(Correction given) { correction = given.value; }

  const Axes* axes = nullptr;  ///< Null for every axis.
  bool keep_dims = false;
  double correction = 0;
};

NodeRef make_statistic(Statistic statistic, const Argument& x, const ReductionOptions& options);
MaskedNodes make_masked_statistic(Statistic statistic, const MaskedNodes& x, const ReductionOptions& options);

template <class Option, Statistic statistic>
concept OptionOf = std::same_as<Option, KeepDims> || (std::same_as<Option, Correction> &&
                                                      (statistic == Statistic::Var || statistic == Statistic::StdDev));

template <Statistic statistic, class T>
struct StatisticElement {
  using type = type_of<statistic_dtype(statistic, dtype_of<T>)>;
};
template <Statistic statistic>
struct StatisticElement<statistic, Dynamic> {
  using type = Dynamic;
};

/// As in numpy.ma, positions and counts have no mask.
constexpr bool keeps_mask(Statistic statistic) {
  return statistic != Statistic::ArgMin && statistic != Statistic::ArgMax && statistic != Statistic::CountNonzero;
}

template <Statistic statistic, class T, bool is_masked, class Result = typename StatisticElement<statistic, T>::type>
using StatisticResult = std::conditional_t<is_masked && keeps_mask(statistic), MaskedLazy<Result>, lazy_of<Result>>;

template <Statistic statistic, Expression X>
using statistic_t = StatisticResult<statistic, element_t<X>, MaskedOperand<X>>;

template <Statistic statistic, class X, class... Options>
statistic_t<statistic, X> statistic_of(const X& x, const Axes* axes, Options... given) {
  static_assert(!needs_order(statistic) || !ComplexElement<element_t<X>>,
                "weft: this reduction takes real elements, and complex numbers have no order; use real(x) or abs(x)");
  using Result = statistic_t<statistic, X>;
  ReductionOptions options{axes};
  (options.set(given), ...);
  if constexpr (!MaskedOperand<X>) {
    return Result(make_statistic(statistic, x, options));
  } else if constexpr (keeps_mask(statistic)) {
    return Result(make_masked_statistic(statistic, parts_of(x), options));
  } else {
    return Result(make_masked_statistic(statistic, parts_of(x), options).values);
  }
}

/// A second argument that belongs to `maximum` or `minimum`.
template <class X>
concept NoAxis = Operand<X> && !std::is_integral_v<X>;

}  // namespace detail

#define WEFT_REDUCTION(name, statistic)                                                                                \
  template <Expression X, detail::OptionOf<detail::Statistic::statistic>... Options>                                   \
  use_item_to_get_a_number<detail::statistic_t<detail::Statistic::statistic, X>> name(const X& x,                      \
                                                                                      Options... options) {            \
    return detail::statistic_of<detail::Statistic::statistic>(x, nullptr, options...);                                 \
  }                                                                                                                    \
  template <Expression X, detail::OptionOf<detail::Statistic::statistic>... Options>                                   \
  auto name(const X& x, const Axes& axes, Options... options) {                                                        \
    return detail::statistic_of<detail::Statistic::statistic>(x, &axes, options...);                                   \
  }                                                                                                                    \
  template <int = 0>                                                                                                   \
  void name(detail::SomeExpression x, const Axes& axes, detail::Number option, ...)                                    \
      WEFT_MISTAKE("weft: options have names, as in sum(x, 0, keepdims), sum(x, {0, 1}) or var(x, 0, Correction{1})"); \
  template <int = 0>                                                                                                   \
  void name(detail::SomeContainer x, ...) WEFT_CONTAINER_MISTAKE;

/// Integers and bools add up in 64 bits.
WEFT_REDUCTION(sum, Sum)
WEFT_REDUCTION(prod, Prod)
WEFT_REDUCTION(mean, Mean)
/// The mean square distance from the mean. Also takes a `Correction`.
WEFT_REDUCTION(var, Var)
WEFT_REDUCTION(stddev, StdDev)
/// These four propagate NaN, take the first of equals, and throw ShapeError on an empty axis.
WEFT_REDUCTION(min, Min)
WEFT_REDUCTION(max, Max)
/// Over several axes, the position counts through them in row-major order.
WEFT_REDUCTION(argmin, ArgMin)
WEFT_REDUCTION(argmax, ArgMax)
WEFT_REDUCTION(all, All)
WEFT_REDUCTION(any, Any)
WEFT_REDUCTION(count_nonzero, CountNonzero)
/// The Euclidean norm.
WEFT_REDUCTION(norm, Norm)
/// `log(sum(exp(x)))`, without overflow.
WEFT_REDUCTION(logsumexp, LogSumExp)

#undef WEFT_REDUCTION

/// `e / sum(e, axes, keepdims)` for `e = exp(x - max(x, axes, keepdims))`.
template <Expression X>
auto softmax(const X& x, const Axes& axes = -1) {
  return detail::statistic_of<detail::Statistic::Softmax>(x, &axes);
}

// The second overload is there to beat std::max and std::min. The third keeps `max(x, {0, 1})` from matching it.
#define WEFT_NOT_ELEMENTWISE(name, message)                            \
  template <Expression X, detail::NoAxis Y>                            \
  X name(const X& x, const Y& /*other*/) {                             \
    static_assert(!Expression<X>, message);                            \
    return x;                                                          \
  }                                                                    \
  template <Expression X>                                              \
  X name(const X& x, const X& /*other*/) {                             \
    static_assert(!Expression<X>, message);                            \
    return x;                                                          \
  }                                                                    \
  template <Expression X>                                              \
  auto name(const X& x, std::initializer_list<detail::Integer> axes) { \
    return name(x, Axes(axes));                                        \
  }

WEFT_NOT_ELEMENTWISE(max, "weft: max(x, axis) reduces; for the larger of two operands use maximum(x, y)")
WEFT_NOT_ELEMENTWISE(min, "weft: min(x, axis) reduces; for the smaller of two operands use minimum(x, y)")

#undef WEFT_NOT_ELEMENTWISE

}  // namespace weft

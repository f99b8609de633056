#pragma once

// Running sums and products. They are lazy, and have the dtypes of `sum` and `prod`. The axis may be left out for a
// vector.

#include <weft/detail/lazy_types.hpp>
#include <weft/detail/option_bases.hpp>
#include <weft/reduction.hpp>

namespace weft {

/// The type of `include_initial`.
struct IncludeInitial : detail::Flag {
  using Flag::Flag;
};

/// Starts the result with the sum or product of no elements, which makes the axis longer by one.
inline constexpr IncludeInitial include_initial{true};

namespace detail {

constexpr DType scan_dtype(DType operand) { return statistic_dtype(Statistic::Sum, operand); }

/// The statistic is Sum or Prod.
NodeRef scan_node(Statistic statistic, const Argument& x, Bound axis, IncludeInitial initial);
/// As in numpy.ma, masked elements are skipped and stay masked.
MaskedNodes scan_node(Statistic statistic, const MaskedNodes& x, Bound axis, IncludeInitial initial);

template <class X>
auto scan_of(Statistic statistic, const X& x, Bound axis, IncludeInitial initial) {
  using Result = lazy_by_t<scan_dtype, X>;
  if constexpr (MaskedOperand<X>) {
    return MaskedLazy<element_t<Result>>(scan_node(statistic, parts_of(x), axis, initial));
  } else {
    return Result(scan_node(statistic, x, axis, initial));
  }
}

}  // namespace detail

template <Expression X>
auto cumulative_sum(const X& x, detail::Bound axis, IncludeInitial initial = IncludeInitial(false)) {
  return detail::scan_of(detail::Statistic::Sum, x, axis, initial);
}

template <Expression X>
auto cumulative_sum(const X& x, IncludeInitial initial = IncludeInitial(false)) {
  return cumulative_sum(x, none, initial);
}

template <Expression X>
auto cumulative_prod(const X& x, detail::Bound axis, IncludeInitial initial = IncludeInitial(false)) {
  return detail::scan_of(detail::Statistic::Prod, x, axis, initial);
}

template <Expression X>
auto cumulative_prod(const X& x, IncludeInitial initial = IncludeInitial(false)) {
  return cumulative_prod(x, none, initial);
}

}  // namespace weft

#pragma once

// Quantiles, covariances, and the reductions that leave out NaNs. All are lazy.

#include <concepts>
#include <cstdint>

#include <weft/detail/option_bases.hpp>
#include <weft/detail/reals.hpp>
#include <weft/scan.hpp>
#include <weft/sorting.hpp>

namespace weft {

/// What a quantile is where it falls between two elements.
enum class QuantileMethod : std::uint8_t { linear, lower, higher, nearest, midpoint };

/// Whether each row is a variable, and each column an observation: NumPy's `rowvar`.
struct RowVariables : detail::Flag {
  using Flag::Flag;
};

/// Each column is a variable, as in a table.
inline constexpr RowVariables column_variables{false};

namespace detail {

struct QuantileOptions {
  void set(KeepDims given) { keep = given; }
  void set(QuantileMethod given) { method = given; }

  const char* caller;
  double whole;  ///< 1, or 100 for percentiles.
  bool skips_nans;
  const Axes* axes = nullptr;  ///< Null for every axis.
  KeepDims keep{false};
  QuantileMethod method = QuantileMethod::linear;
};

template <class Option>
concept QuantileOption = std::same_as<Option, KeepDims> || std::same_as<Option, QuantileMethod>;

struct CovarianceOptions {
  void set(RowVariables given) { has_row_variables = given.value; }
  void set(Correction given) { correction = given.value; }

  bool is_normalised;
  bool has_row_variables = true;
  double correction = 1;
};

template <class Option>
concept CovarianceOption = std::same_as<Option, RowVariables> || std::same_as<Option, Correction>;

constexpr DType covariance_dtype(DType x, DType y) { return median_dtype(result_type(x, y)); }

NodeRef make_quantile(const Argument& x, const Term& q, const QuantileOptions& options);
/// `y` is null if there is none.
NodeRef make_covariance(const Argument& x, const Argument* y, const CovarianceOptions& options);
NodeRef make_nan_statistic(Statistic statistic, const Argument& x, const ReductionOptions& options);
/// `x` with a number in place of each NaN.
NodeRef without_nans(const Argument& x, Number replacement);

template <class Options, class... Given>
Options with_options(Options options, const Given&... given) {
  (options.set(given), ...);
  return options;
}

}  // namespace detail

#define WEFT_QUANTILE(name, whole, skips_nans)                                                              \
  template <Expression X, detail::QuantileOption... Options>                                                \
  auto name(const X& x, const detail::Reals& q, Options... options) {                                       \
    return detail::lazy_by_t<detail::median_dtype, X>(detail::make_quantile(                                \
        x, q, detail::with_options(detail::QuantileOptions{#name, whole, skips_nans}, options...)));        \
  }                                                                                                         \
  template <Expression X, detail::QuantileOption... Options>                                                \
  auto name(const X& x, const detail::Reals& q, const Axes& axes, Options... options) {                     \
    return detail::lazy_by_t<detail::median_dtype, X>(detail::make_quantile(                                \
        x, q, detail::with_options(detail::QuantileOptions{#name, whole, skips_nans, &axes}, options...))); \
  }

/// `quantile(x, 0.5)`, `quantile(x, {0.25, 0.75}, axis)`. The axes of `q` come first in the result. Selection takes
/// linear time. It is NaN if any element is, or if there is none.
WEFT_QUANTILE(quantile, 1, false)
WEFT_QUANTILE(percentile, 100, false)
WEFT_QUANTILE(nanquantile, 1, true)
WEFT_QUANTILE(nanpercentile, 100, true)

#undef WEFT_QUANTILE

template <Expression X>
auto nanmedian(const X& x, KeepDims keep = KeepDims(false)) {
  return nanquantile(x, 0.5, keep);
}

template <Expression X>
auto nanmedian(const X& x, const Axes& axes, KeepDims keep = KeepDims(false)) {
  return nanquantile(x, 0.5, axes, keep);
}

#define WEFT_NAN_REDUCTION(name, statistic)                                                                   \
  template <Expression X, detail::OptionOf<detail::Statistic::statistic>... Options>                          \
  auto name(const X& x, Options... options) {                                                                 \
    return detail::statistic_t<detail::Statistic::statistic, X>(detail::make_nan_statistic(                   \
        detail::Statistic::statistic, x, detail::with_options(detail::ReductionOptions{}, options...)));      \
  }                                                                                                           \
  template <Expression X, detail::OptionOf<detail::Statistic::statistic>... Options>                          \
  auto name(const X& x, const Axes& axes, Options... options) {                                               \
    return detail::statistic_t<detail::Statistic::statistic, X>(detail::make_nan_statistic(                   \
        detail::Statistic::statistic, x, detail::with_options(detail::ReductionOptions{&axes}, options...))); \
  }

/// Each is the reduction of the elements that are not NaN. Of none, a mean, a variance and an extreme are NaN, and a
/// position throws Error.
WEFT_NAN_REDUCTION(nansum, Sum)
WEFT_NAN_REDUCTION(nanprod, Prod)
WEFT_NAN_REDUCTION(nanmean, Mean)
WEFT_NAN_REDUCTION(nanvar, Var)
WEFT_NAN_REDUCTION(nanstd, StdDev)
WEFT_NAN_REDUCTION(nanmin, Min)
WEFT_NAN_REDUCTION(nanmax, Max)
WEFT_NAN_REDUCTION(nanargmin, ArgMin)
WEFT_NAN_REDUCTION(nanargmax, ArgMax)

#undef WEFT_NAN_REDUCTION

template <Expression X>
auto nancumsum(const X& x, detail::Bound axis = none) {
  return cumulative_sum(detail::lazy_t<X>(detail::without_nans(x, 0)), axis);
}

template <Expression X>
auto nancumprod(const X& x, detail::Bound axis = none) {
  return cumulative_prod(detail::lazy_t<X>(detail::without_nans(x, 1)), axis);
}

#define WEFT_COVARIANCE(name, is_normalised)                                                      \
  template <Expression X, detail::CovarianceOption... Options>                                    \
  auto name(const X& x, Options... options) {                                                     \
    return detail::lazy_by_t<detail::median_dtype, X>(detail::make_covariance(                    \
        x, nullptr, detail::with_options(detail::CovarianceOptions{is_normalised}, options...))); \
  }                                                                                               \
  template <Expression X, Expression Y, detail::CovarianceOption... Options>                      \
  auto name(const X& x, const Y& y, Options... options) {                                         \
    const detail::Argument more(y);                                                               \
    return detail::lazy_by_t<detail::covariance_dtype, X, Y>(detail::make_covariance(             \
        x, &more, detail::with_options(detail::CovarianceOptions{is_normalised}, options...)));   \
  }

/// The covariances between the rows of each matrix, and those of `y` after them. A vector is one variable. The options
/// are `column_variables` and a `Correction`, which is 1 by default.
WEFT_COVARIANCE(cov, false)
/// Pearson's correlations, in the same forms.
WEFT_COVARIANCE(corrcoef, true)

#undef WEFT_COVARIANCE

}  // namespace weft

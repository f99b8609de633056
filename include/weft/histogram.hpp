#pragma once

// Counting the elements that fall into each bin, or adding up their weights.

#include <cstdint>

#include <weft/detail/lazy_types.hpp>
#include <weft/reduction.hpp>
#include <weft/tensor.hpp>

namespace weft {

/// The fewest bins that `bincount` returns. A plain integer converts to it.
struct MinLength {
  constexpr MinLength(detail::Integral auto length) : value(detail::Integer(length).value) {}
  std::int64_t value;
};

template <class Counts, class Edges>
struct Histogram {
  Counts counts;
  Edges edges;  ///< One more than there are bins.
};

namespace detail {

/// The range of a histogram: `{low, high}`, or a pair. By default it is that of the data.
struct Bounds {
  Bounds() = default;
  Bounds(Scalar auto from, Scalar auto to)
      : low(static_cast<double>(from)), high(static_cast<double>(to)), is_given(true) {}
  template <class Pair>
    requires Scalar<typename Pair::first_type>
  Bounds(const Pair& pair) : Bounds(pair.first, pair.second) {}

  double low = 0, high = 1;
  bool is_given = false;
};

constexpr DType edge_dtype(DType x) { return is_float(x) && size_of(x) <= 4 ? DType::Float32 : DType::Float64; }
constexpr DType weight_dtype(DType weights) { return statistic_dtype(Statistic::Sum, weights); }

// In these, `weights` is null if there are none.
NodeRef count_bins(const Argument& x, const Argument* weights, std::int64_t min_length, Site site);
Histogram<NodeRef, NodeRef> make_histogram(const Argument& x, std::int64_t bins, Bounds range, const Argument* weights,
                                           Site site);
Histogram<NodeRef, NodeRef> make_histogram(const Argument& x, const Argument& edges, const Argument* weights,
                                           Site site);

template <class Counts, class Edges>
Histogram<Counts, Edges> with_types(const Histogram<NodeRef, NodeRef>& nodes) {
  return {Counts(nodes.counts), Edges(nodes.edges)};
}

}  // namespace detail

/// How often each of 0, 1, ..., max(x) occurs in a vector of integers. It is computed at once, since its length depends
/// on them. Throws IndexError for a negative one.
template <Expression X>
[[nodiscard]] Tensor<std::int64_t> bincount(const X& x, MinLength length = 0,
                                            detail::Site site = detail::Site::current()) {
  return Tensor<std::int64_t>(detail::count_bins(x, nullptr, length.value, site));
}

/// The sum of the weights of each.
template <Expression X, Expression Weights>
[[nodiscard]] Tensor<double> bincount(const X& x, const Weights& weights, MinLength length = 0,
                                      detail::Site site = detail::Site::current()) {
  const detail::Argument amounts(weights);
  return Tensor<double>(detail::count_bins(x, &amounts, length.value, site));
}

/// Counts all the elements in bins of equal width: `auto [counts, edges] = histogram(x, 10, {0, 1})`. A bin holds its
/// left edge, and the last holds both. The edges are found at once, and the counts are lazy.
template <Expression X>
auto histogram(const X& x, detail::Integral auto bins, detail::Bounds range = {},
               detail::Site site = detail::Site::current()) {
  return detail::with_types<Lazy<std::int64_t>, detail::lazy_by_t<detail::edge_dtype, X>>(
      detail::make_histogram(x, detail::Integer(bins).value, range, nullptr, site));
}

template <Expression X>
auto histogram(const X& x, detail::Site site = detail::Site::current()) {
  return weft::histogram(x, 10, {}, site);
}

/// Adds up `weights`, which have the shape of `x`. The range may be `{}`.
template <Expression X, Expression Weights>
auto histogram(const X& x, detail::Integral auto bins, detail::Bounds range, const Weights& weights,
               detail::Site site = detail::Site::current()) {
  const detail::Argument amounts(weights);
  return detail::with_types<detail::lazy_by_t<detail::weight_dtype, Weights>, detail::lazy_by_t<detail::edge_dtype, X>>(
      detail::make_histogram(x, detail::Integer(bins).value, range, &amounts, site));
}

/// With the bins between these edges, which do not decrease.
template <Expression X, Expression Edges>
auto histogram(const X& x, const Edges& edges, detail::Site site = detail::Site::current()) {
  return detail::with_types<Lazy<std::int64_t>, detail::lazy_t<Edges>>(detail::make_histogram(x, edges, nullptr, site));
}

template <Expression X, Expression Edges, Expression Weights>
auto histogram(const X& x, const Edges& edges, const Weights& weights, detail::Site site = detail::Site::current()) {
  const detail::Argument amounts(weights);
  return detail::with_types<detail::lazy_by_t<detail::weight_dtype, Weights>, detail::lazy_t<Edges>>(
      detail::make_histogram(x, edges, &amounts, site));
}

}  // namespace weft

#pragma once

// Sorting, selecting and searching. All are lazy and stable. NaN comes last in either direction, -0.0 equals 0.0, and
// complex numbers have no order.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include <weft/any_lazy.hpp>
#include <weft/detail/lazy_types.hpp>
#include <weft/detail/option_bases.hpp>
#include <weft/reduction.hpp>

namespace weft {

/// The type of `descending`.
struct Descending : detail::Flag {
  using Flag::Flag;
};

/// Sorts from the largest down. Equal elements still keep their order.
inline constexpr Descending descending{true};

/// The end of the order from which `top_k` takes.
enum class Extreme : std::uint8_t { largest, smallest };
inline constexpr Extreme largest = Extreme::largest, smallest = Extreme::smallest;

/// Whether `searchsorted` finds the place before equal elements, or the one after them.
enum class Side : std::uint8_t { left, right };

template <class Values>
struct TopK {
  Values values;
  Lazy<std::int64_t> indices;
};

namespace detail {

constexpr DType median_dtype(DType operand) { return statistic_dtype(Statistic::Mean, operand); }

NodeRef make_sort(const Argument& x, std::int64_t axis, Descending direction);
NodeRef make_argsort(const Argument& x, std::int64_t axis, Descending direction);
TopK<NodeRef> make_top_k(const Argument& x, std::int64_t k, std::int64_t axis, Extreme extreme);
/// `axes` is null for every axis.
NodeRef make_median(const Argument& x, const Axes* axes, KeepDims keep);
/// The positions, or with `gives_values` the elements there.
NodeRef make_partition(const Argument& x, const Shape& ranks, std::int64_t axis, bool gives_values);
NodeRef make_lexsort(std::span<const AnyLazy> keys, std::int64_t axis);
NodeRef make_lexsort(const Argument& keys, std::int64_t axis);
/// `sorter` is null if there is none.
NodeRef make_search(const Argument& sorted, const Argument& needles, Side side, const Argument* sorter);
NodeRef make_search(const Argument& sorted, Number needle, Side side, const Argument* sorter);

}  // namespace detail

template <Expression X>
[[nodiscard]] auto sort(const X& x, detail::Integer axis = -1, Descending direction = Descending(false)) {
  return detail::lazy_t<X>(detail::make_sort(x, axis.value, direction));
}

template <Expression X>
[[nodiscard]] auto sort(const X& x, Descending direction) {
  return weft::sort(x, -1, direction);
}

/// The positions along the axis that would sort it.
template <Expression X>
Lazy<std::int64_t> argsort(const X& x, detail::Integer axis = -1, Descending direction = Descending(false)) {
  return Lazy<std::int64_t>(detail::make_argsort(x, axis.value, direction));
}

template <Expression X>
Lazy<std::int64_t> argsort(const X& x, Descending direction) {
  return weft::argsort(x, -1, direction);
}

/// The first `k` elements of a sort from that extreme, and their positions: `auto [values, indices] = top_k(x, 5)`.
template <Expression X>
auto top_k(const X& x, detail::Integer k, detail::Integer axis = -1, Extreme extreme = largest) {
  const auto top = detail::make_top_k(x, k.value, axis.value, extreme);
  return TopK<detail::lazy_t<X>>{detail::lazy_t<X>(top.values), top.indices};
}

template <Expression X>
auto top_k(const X& x, detail::Integer k, Extreme extreme) {
  return weft::top_k(x, k, -1, extreme);
}

/// `x` with the element of rank `k` where a sort would put it, the smaller ones before it and the larger after. `k` may
/// be a list. It takes linear time.
template <Expression X>
[[nodiscard]] auto partition(const X& x, const Shape& k, detail::Integer axis = -1) {
  return detail::lazy_t<X>(detail::make_partition(x, k, axis.value, true));
}

template <Expression X>
Lazy<std::int64_t> argpartition(const X& x, const Shape& k, detail::Integer axis = -1) {
  return Lazy<std::int64_t>(detail::make_partition(x, k, axis.value, false));
}

/// The positions that sort by the last key, and equals by the one before it: `lexsort({minor, major})`.
inline Lazy<std::int64_t> lexsort(std::initializer_list<AnyLazy> keys, detail::Integer axis = -1) {
  return Lazy<std::int64_t>(detail::make_lexsort(std::span(keys), axis.value));
}

template <class Range>
  requires(!Expression<Range> && Expression<detail::range_element_t<const Range>>)
Lazy<std::int64_t> lexsort(const Range& keys, detail::Integer axis = -1) {
  return Lazy<std::int64_t>(detail::make_lexsort(std::vector<AnyLazy>(std::begin(keys), std::end(keys)), axis.value));
}

/// With the keys along the first axis.
template <Expression X>
Lazy<std::int64_t> lexsort(const X& keys, detail::Integer axis = -1) {
  return Lazy<std::int64_t>(detail::make_lexsort(detail::Argument(keys), axis.value));
}

/// The middle element, or the mean of the two. It is NaN if any element is, or if there is none.
template <Expression X>
auto median(const X& x, KeepDims keep = KeepDims(false)) {
  return detail::lazy_by_t<detail::median_dtype, X>(detail::make_median(x, nullptr, keep));
}

template <Expression X>
auto median(const X& x, const Axes& axes, KeepDims keep = KeepDims(false)) {
  return detail::lazy_by_t<detail::median_dtype, X>(detail::make_median(x, &axes, keep));
}

/// Where each needle would go in an ascending vector, to keep it so. The result has the needles' shape.
template <Expression X, Operand Needles>
Lazy<std::int64_t> searchsorted(const X& sorted, const Needles& needles, Side side = Side::left) {
  return Lazy<std::int64_t>(detail::make_search(sorted, needles, side, nullptr));
}

/// The same in `x(sorter)`, where `sorter` is usually `argsort(x)`.
template <Expression X, Operand Needles, Expression Sorter>
Lazy<std::int64_t> searchsorted(const X& x, const Needles& needles, Side side, const Sorter& sorter) {
  const detail::Argument positions(sorter);
  return Lazy<std::int64_t>(detail::make_search(x, needles, side, &positions));
}

template <Expression X, Operand Needles, Expression Sorter>
Lazy<std::int64_t> searchsorted(const X& x, const Needles& needles, const Sorter& sorter) {
  return weft::searchsorted(x, needles, Side::left, sorter);
}

}  // namespace weft

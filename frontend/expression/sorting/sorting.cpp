// Sorts, selections and searches, as routines along the last axis.

#include "frontend/expression/sorting/sorting.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>
#include <weft/sorting.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/primitives.hpp"

namespace weft::detail {
namespace {

using runtime::IndexMap;

/// An operand with one axis moved to the end, in the dtype that the routines take.
class AlongAxis {
 public:
  AlongAxis(std::string_view caller, const Argument& x, std::int64_t axis)
      : axis_(static_cast<std::int64_t>(runtime::resolve_axis(caller, axis, x.layout->shape))),
        rows_(to_node(x, ordered_dtype(caller, x.dtype()))) {
    if (!is_last()) rows_ = move_axes(rows_, axis_, -1);
  }

  [[nodiscard]] std::size_t axis() const { return static_cast<std::size_t>(axis_); }
  [[nodiscard]] std::int64_t length() const { return rows_->layout->shape.back(); }
  [[nodiscard]] DType dtype() const { return rows_->dtype; }

  /// The routine's result, with the axis back in its place.
  [[nodiscard]] NodeRef apply(const CallDefinition& routine, DType result_dtype, std::int64_t result_length) const {
    const NodeRef result = make_routine(routine, {&rows_, 1}, result_dtype, result_length);
    return is_last() ? result : move_axes(result, -1, axis_);
  }

 private:
  [[nodiscard]] bool is_last() const { return axis() + 1 == rows_->layout->shape.size(); }

  std::int64_t axis_;
  NodeRef rows_;
};

NodeRef column_of(const NodeRef& rows, std::int64_t column) {
  const Shape& shape = rows->layout->shape;
  IndexMap map;
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) map.keep(shape, axis);
  map.axes[shape.size() - 1].start = column;
  return runtime::remap(rows, map);
}

/// Along the last axis, as a float that is wide enough to average in.
NodeRef median_of_rows(const NodeRef& rows) {
  const DType work = ordered_dtype("median", median_dtype(rows->dtype));
  const Shape& shape = rows->layout->shape;
  if (shape.back() == 0) {
    return compose(Op::Add, {broadcast_zero(work, std::span(shape).first(shape.size() - 1)),
                             std::numeric_limits<double>::quiet_NaN()});
  }
  const NodeRef middle = make_routine(calls::middle, {&rows, 1}, rows->dtype, 2);
  NodeRef low = convert(column_of(middle, 0), work);
  // Averaging the one middle element with itself could overflow.
  if (shape.back() % 2 == 1) return low;
  const NodeRef high = convert(column_of(middle, 1), work);
  const auto half_of = [](const NodeRef& x) { return compose(Op::Divide, {x, 2}); };
  const NodeRef sum = compose(Op::Add, {low, high});
  // Halving first cannot overflow, but would lose the last bit of a subnormal.
  return compose(Op::Where, {compose(Op::IsInf, {sum}), compose(Op::Add, {half_of(low), half_of(high)}), half_of(sum)});
}

NodeRef in_sorted_order(const Argument& x, const Argument* sorter) {
  require_vector("searchsorted", "the sorted operand", x);
  if (sorter == nullptr) return to_node(x);
  const Shape& shape = x.layout->shape;
  if (sorter->layout->shape != shape) {
    throw ShapeError(fmt::format("searchsorted: the sorter has shape {}, and the sorted operand {}",
                                 to_string(sorter->layout->shape), to_string(shape)));
  }
  return read_at(to_node(x), checked_indices("searchsorted", to_node(*sorter), shape[0], 0));
}

NodeRef search_for_scalar(const Argument& sorted, Number needle, DType dtype, Side side, const Argument* sorter) {
  return make_search(sorted, Argument(dtype, capture_scalar(needle, dtype, "searchsorted")), side, sorter);
}

}  // namespace

DType ordered_dtype(std::string_view caller, DType dtype) {
  if (kind_of(dtype) > Kind::Float)
    throw TypeError(fmt::format("{}: {} elements have no order", caller, name_of(dtype)));
  return working_dtype(dtype);
}

void require_vector(std::string_view caller, std::string_view role, const Argument& operand) {
  if (operand.layout->shape.size() == 1) return;
  throw ShapeError(
      fmt::format("{}: {} must have one axis, not shape {}", caller, role, to_string(operand.layout->shape)));
}

NodeRef make_sort(const Argument& x, std::int64_t axis, Descending direction) {
  const AlongAxis rows("sort", x, axis);
  return convert(rows.apply(direction.value ? calls::sort_descending : calls::sort, rows.dtype(), rows.length()),
                 x.dtype());
}

NodeRef make_argsort(const Argument& x, std::int64_t axis, Descending direction) {
  const AlongAxis rows("argsort", x, axis);
  return rows.apply(direction.value ? calls::argsort_descending : calls::argsort, DType::Int64, rows.length());
}

TopK<NodeRef> make_top_k(const Argument& x, std::int64_t k, std::int64_t axis, Extreme extreme) {
  const AlongAxis rows("top_k", x, axis);
  if (k < 0 || k > rows.length()) {
    throw ShapeError(
        fmt::format("top_k: cannot take {} elements along axis {} of shape {}", k, axis, to_string(x.layout->shape)));
  }
  const NodeRef indices = rows.apply(extreme == largest ? calls::arg_largest : calls::arg_smallest, DType::Int64, k);
  return {make_gather(to_node(x), map_along(indices->layout->shape, rows.axis()), {&indices, 1}),
          Lazy<std::int64_t>(indices)};
}

Rows as_rows(std::string_view caller, const Argument& x, const Axes* axes, KeepDims keep) {
  const Shape& shape = x.layout->shape;
  const Axes named = axes != nullptr ? runtime::resolve_axes(caller, *axes, shape, shape.size()) : Axes();
  Axes reduced;
  Axes order;
  Shape result;
  Shape batch;
  std::int64_t length = 1;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const bool is_reduced = axes == nullptr || std::ranges::count(named, axis) != 0;
    (is_reduced ? reduced : order).push_back(axis);
    length *= is_reduced ? shape[axis] : 1;
    if (!is_reduced) batch.push_back(shape[axis]);
    if (!is_reduced || keep.value) result.push_back(is_reduced ? 1 : shape[axis]);
  }
  for (const std::int64_t axis : reduced) order.push_back(axis);
  batch.push_back(length);
  return {reshape_node(permute_axes(to_node(x, ordered_dtype(caller, x.dtype())), &order), batch), result};
}

NodeRef make_median(const Argument& x, const Axes* axes, KeepDims keep) {
  const auto [rows, result] = as_rows("median", x, axes, keep);
  NodeRef medians = convert(median_of_rows(rows), median_dtype(x.dtype()));
  return keep.value ? reshape_node(medians, result) : std::move(medians);
}

NodeRef make_search(const Argument& sorted, const Argument& needles, Side side, const Argument* sorter) {
  const DType common = ordered_dtype("searchsorted", result_type(sorted.dtype(), needles.dtype()));
  const NodeRef inputs[] = {convert(in_sorted_order(sorted, sorter), common),
                            reshape_node(to_node(needles, common), needles.layout->size)};
  if (sorted.layout->size == 0) return broadcast_zero(DType::Int64, needles.layout->shape);
  const CallDefinition& routine = side == Side::left ? calls::search_left : calls::search_right;
  return reshape_node(make_routine(routine, inputs, DType::Int64, needles.layout->size), needles.layout->shape);
}

NodeRef make_search(const Argument& sorted, Number needle, Side side, const Argument* sorter) {
  const DType dtype = weak_beside(needle.dtype, sorted.dtype());
  if (is_integer(dtype)) {
    // A needle that the dtype cannot hold goes after every element or before every one, so search past the dtype's
    // limit.
    const std::uint64_t highest = highest_integer(dtype);
    const std::int64_t lowest = lowest_integer(dtype);
    if (exact(needle) > exact(highest)) return search_for_scalar(sorted, highest, dtype, Side::right, sorter);
    if (exact(needle) < exact(lowest)) return search_for_scalar(sorted, lowest, dtype, Side::left, sorter);
  }
  return search_for_scalar(sorted, needle, dtype, side, sorter);
}

}  // namespace weft::detail

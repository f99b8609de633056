// Quantiles and partitions, from the selection of ranks, and sorting by several keys.

#include <algorithm>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/joining.hpp>
#include <weft/statistics.hpp>

#include "frontend/expression/sorting/sorting.hpp"
#include "frontend/science/formulas.hpp"

namespace weft::detail {
namespace {

Shape with_last_extent(Shape shape, std::int64_t extent) {
  shape[-1] = extent;
  return shape;
}

/// The elements that a sort of each row would put at those ranks, which broadcast to the batch.
AnyLazy selected(const AnyLazy& rows, const AnyLazy& ranks) {
  const std::int64_t count = extents_of(ranks).back();
  const NodeRef inputs[] = {node_of(rows), broadcast_node(ranks, with_last_extent(extents_of(rows), count))};
  return AnyLazy(make_routine(calls::select, inputs, rows.dtype(), count));
}

/// As a vector of fractions.
AnyLazy checked_fractions(const Term& q, const QuantileOptions& options) {
  if (is_complex(q.type().dtype)) throw TypeError(fmt::format("{}: q must be real", options.caller));
  AnyLazy fractions = reshape(in_dtype(q, DType::Float64, options.caller), -1) / options.whole;
  if (q.node.get() != nullptr)
    return unless_refused(calls::Refusal::quantile, any(!(fractions >= 0 && fractions <= 1)), fractions);
  const auto number = static_cast<double>(exact(q.number));
  if (number >= 0 && number <= options.whole) return fractions;
  throw Error(fmt::format("{}: q must be from 0 to {}, and is {}", options.caller, options.whole, number));
}

AnyLazy moved_by_method(const AnyLazy& position, QuantileMethod method) {
  switch (method) {
    case QuantileMethod::lower: return floor(position);
    case QuantileMethod::higher: return ceil(position);
    case QuantileMethod::nearest: return round(position);
    case QuantileMethod::midpoint: return (floor(position) + ceil(position)) / 2;
    case QuantileMethod::linear: break;
  }
  return position;
}

/// From the nearer end, as NumPy does. A gap that is not finite would give NaN that way.
AnyLazy between(const AnyLazy& low, const AnyLazy& high, const AnyLazy& share) {
  const AnyLazy gap = high - low;
  const AnyLazy usual = where(share >= 0.5, high - gap * (1 - share), low + gap * share);
  return where(isfinite(gap), usual, where(share == 0, low, low * (1 - share) + high * share));
}

AnyLazy quantiles_of_rows(const AnyLazy& rows, const AnyLazy& fractions, const QuantileOptions& options) {
  const DType work = working_dtype(median_dtype(rows.dtype()));
  const std::int64_t length = extents_of(rows).back(), count = extents_of(fractions).back();
  if (length == 0) return filled_with(not_a_number, work, with_last_extent(extents_of(rows), count));
  const AnyLazy last =
      options.skips_nans ? maximum(count_nonzero(rows == rows, -1, keepdims) - 1, 0) : AnyLazy(length - 1);
  const AnyLazy position = moved_by_method(fractions * last, options.method);
  const AnyLazy below = astype(position, DType::Int64);
  // Neighbouring ranks stand together, so that one pass over the row finds both.
  const AnyLazy ranks =
      reshape(stack({below, minimum(below + 1, last)}, -1), with_last_extent(extents_of(below), 2 * count));
  Shape pairs = with_last_extent(extents_of(rows), count);
  pairs.push_back(2);
  const AnyLazy ends = reshape(astype(selected(rows, ranks), work), pairs);
  AnyLazy values = between(ends(ellipsis, 0), ends(ellipsis, 1), astype(position - below, work));
  if (options.skips_nans || !is_float(rows.dtype())) return values;
  return where(any(isnan(rows), -1, keepdims), not_a_number, values);
}

}  // namespace

NodeRef make_quantile(const Argument& x, const Term& q, const QuantileOptions& options) {
  const auto [rows, kept] = as_rows(options.caller, x, options.axes, options.keep);
  const AnyLazy values = quantiles_of_rows(AnyLazy(rows), checked_fractions(q, options), options);
  Shape shape = q.node.get() != nullptr ? q.node->layout->shape : Shape();
  for (const std::int64_t extent : kept) shape.push_back(extent);
  return convert(reshape_node(moveaxis(values, -1, 0), shape), median_dtype(x.dtype()));
}

NodeRef make_partition(const Argument& x, const Shape& ranks, std::int64_t axis, bool gives_values) {
  const char* const caller = gives_values ? "partition" : "argpartition";
  const std::size_t along = runtime::resolve_axis(caller, axis, x.layout->shape);
  const std::int64_t length = x.layout->shape[along];
  const AnyLazy rows(move_axes(to_node(x, ordered_dtype(caller, x.dtype())), along, -1));
  for (const std::int64_t rank : ranks) {
    if (x.layout->size > 0 && (rank < -length || rank >= length))
      throw IndexError(
          fmt::format("{}: rank {} is out of range for axis {}, of extent {}", caller, rank, axis, length));
  }
  if (ranks.size() != 1 || x.layout->size == 0)
    return gives_values ? make_sort(x, axis, Descending(false)) : make_argsort(x, axis, Descending(false));

  const AnyLazy pivot = selected(rows, expand_dims(AnyLazy(ranks[0] < 0 ? ranks[0] + length : ranks[0])));
  const AnyLazy is_before = rows < pivot || (pivot != pivot && rows == rows);
  const AnyLazy is_after = rows > pivot || (pivot == pivot && rows != rows);
  const AnyLazy order = moveaxis(argsort(astype(!is_before, DType::UInt8) + is_after), -1, along);
  return node_of(gives_values ? picked_along(AnyLazy(to_node(x)), order, along) : order);
}

NodeRef make_lexsort(std::span<const AnyLazy> keys, std::int64_t axis) {
  if (keys.empty()) throw ShapeError("lexsort: there must be a key");
  const Shape& shape = extents_of(keys[0]);
  const std::size_t along = runtime::resolve_axis("lexsort", axis, shape);
  AnyLazy order = argsort(keys[0], axis);
  for (const AnyLazy& key : keys.subspan(1)) {
    if (extents_of(key) != shape)
      throw ShapeError(
          fmt::format("lexsort: the keys have shapes {} and {}", to_string(shape), to_string(extents_of(key))));
    order = picked_along(order, argsort(picked_along(key, order, along), axis), along);
  }
  return node_of(order);
}

NodeRef make_lexsort(const Argument& keys, std::int64_t axis) {
  if (keys.layout->shape.size() < 2) {
    throw ShapeError(fmt::format(
        "lexsort: the keys lie along the first of two or more axes, and the shape is {}; for one key, use argsort",
        to_string(keys.layout->shape)));
  }
  return make_lexsort(unstack(AnyLazy(to_node(keys))), axis);
}

}  // namespace weft::detail

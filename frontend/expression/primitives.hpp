#pragma once

// The lazy nodes from which indexing, joining, reductions, scans, contractions and sorting are composed. Callers have
// checked the shapes and resolved the axes. Every dtype is taken, except where noted.

#include <span>
#include <string_view>

#include "graph/index_map.hpp"
#include "runtime/calls/calls.hpp"
#include "runtime/calls/refusal.hpp"

namespace weft::detail {

/// The indices as int64 within [0, extent), negative ones having counted from the end. An evaluation throws IndexError
/// for any other, before it writes anything. Throws TypeError, which names `caller`, unless they are integers.
[[nodiscard]] NodeRef checked_indices(std::string_view caller, const NodeRef& indices, std::int64_t extent,
                                      std::int64_t axis);

/// `value`, whose evaluation throws, before it writes anything, if any of the bools `is_bad` holds.
[[nodiscard]] NodeRef unless_refused(calls::Refusal refusal, const NodeRef& is_bad, const NodeRef& value);

/// As `remap`, but each axis of the source that is marked `is_indexed` takes its position from the next of `indices`.
/// Those are int64 and broadcast to the map's shape. A position out of range reads some element of the source.
[[nodiscard]] NodeRef make_gather(const NodeRef& source, const runtime::IndexMap& map,
                                  std::span<const NodeRef> indices);

/// A copy of `base` in which the elements that such a gather would read are updated with `values`, in row-major order.
/// The values have the base's dtype, and broadcast to the map's shape.
[[nodiscard]] NodeRef make_scatter(runtime::Update update, const NodeRef& base, const runtime::IndexMap& map,
                                   std::span<const NodeRef> indices, const NodeRef& values);

/// One or more pieces of one dtype, whose other extents agree.
[[nodiscard]] NodeRef make_concat(std::span<const NodeRef> pieces, std::size_t axis);

/// The running sums or products of integers or floats. Float sums run in double, and 16-bit products in float.
[[nodiscard]] NodeRef make_scan(runtime::Reducer reducer, const NodeRef& x, std::size_t axis);

/// Drops the axis. Takes no 16-bit floats, and complex numbers only for a sum. With `labels`, argmin and argmax return
/// the label at the position that they find.
[[nodiscard]] NodeRef reduce_axis(runtime::Reducer reducer, const NodeRef& x, std::int64_t axis,
                                  const NodeRef& labels = {});

/// The sum of `a * b` along an axis, as a chain of fused multiply-adds. The operands have one shape, to which they are
/// usually broadcast, and one dtype: an integer, float32 or float64.
[[nodiscard]] NodeRef make_dot(const NodeRef& a, const NodeRef& b, std::size_t axis);

/// The result has the inputs' other extents, and rows of `length`. If it is not empty, no input is.
[[nodiscard]] NodeRef make_routine(const CallDefinition& routine, std::span<const NodeRef> inputs, DType dtype,
                                   std::int64_t length);

}  // namespace weft::detail

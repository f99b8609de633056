#pragma once

// What the operations that are written with the public functions share.

#include <cstdint>
#include <limits>

#include <weft/any_lazy.hpp>
#include <weft/elementwise.hpp>
#include <weft/manipulation.hpp>
#include <weft/reduction.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/primitives.hpp"

namespace weft::detail {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Unlike `x.shape()`, it does not tell `compile` that the function depends on every extent.
inline const Shape& extents_of(const AnyLazy& x) { return node_of(x)->layout->shape; }

/// A number has rank 0.
inline AnyLazy in_dtype(const Term& term, DType dtype, const char* caller) {
  if (term.node.get() != nullptr) return AnyLazy(convert(term.node, dtype));
  return AnyLazy(to_node(Argument(dtype, term.number, caller)));
}

/// Lazy, so it takes no memory.
inline AnyLazy filled_with(double value, DType dtype, const Shape& shape) {
  return AnyLazy(convert(compose(Op::Add, {broadcast_zero(DType::Float64, shape), value}), dtype));
}

/// `count` neighbours from `start` along the last axis.
inline AnyLazy run_of(const AnyLazy& x, std::int64_t start, std::int64_t count) {
  return AnyLazy(slice_axis(x, extents_of(x).size() - 1, start, count));
}

/// The elements at positions along an axis, which are in range. The other extents are the same.
inline AnyLazy picked_along(const AnyLazy& x, const AnyLazy& positions, std::size_t axis) {
  return AnyLazy(make_gather(node_of(x), map_along(extents_of(positions), axis), {&node_of(positions), 1}));
}

inline AnyLazy unless_refused(calls::Refusal refusal, const AnyLazy& is_bad, const AnyLazy& value) {
  return AnyLazy(unless_refused(refusal, node_of(is_bad), node_of(value)));
}

}  // namespace weft::detail

#pragma once

// The nodes from which gradients are built. A cotangent is the gradient of the loss with respect to one node.
//
// A cotangent has two kinds of zero. An element that `where`, an index or a maximum did not pick is *unreached*, and
// its zero must stay one, whatever it is multiplied by. A zero that arithmetic gave must not hide an infinity. In a
// *dense* cotangent every element is reached, and plain arithmetic is right. In any other, +0 means unreached, and a
// zero from arithmetic is *marked* as -0. A sum along an axis starts from +0, and so drops the mark.

#include <cstddef>
#include <cstdint>

#include <weft/manipulation.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"

namespace weft::autodiff {

using detail::compose;
using detail::convert;
using detail::Node;
using detail::NodeRef;
using detail::Op;

/// The cotangents of 16-bit floats are kept in float32, and rounded once at the end.
constexpr DType cotangent_dtype(DType dtype) { return is_half(dtype) ? DType::Float32 : dtype; }

inline const Shape& shape_of(const NodeRef& node) { return node->layout->shape; }

/// A float32, a float64 or a complex number of rank 0.
[[nodiscard]] NodeRef constant(DType dtype, double value);
/// `x` itself if it has that shape.
[[nodiscard]] NodeRef stretched(NodeRef x, const Shape& shape);
[[nodiscard]] NodeRef zeros(DType dtype, const Shape& shape);

/// A dense cotangent, with its zeros marked.
[[nodiscard]] NodeRef marked(const NodeRef& cotangent);

/// The same values with every zero positive, for a user to see.
[[nodiscard]] NodeRef unmarked(const NodeRef& cotangent);

/// `cotangent * factor`, for a marked cotangent: it stays unreached where it was, even if the factor is NaN. A factor
/// of bools selects.
[[nodiscard]] NodeRef chain(const NodeRef& cotangent, const NodeRef& factor);

/// The same for a dense cotangent and a factor of floats.
[[nodiscard]] NodeRef times(const NodeRef& cotangent, const NodeRef& factor);

/// `total + x`, where the total may be null.
[[nodiscard]] NodeRef plus(const NodeRef& total, NodeRef x);

/// The same for marked cotangents, whose sum is unreached only where both are.
[[nodiscard]] NodeRef marked_plus(const NodeRef& total, NodeRef x);

[[nodiscard]] inline NodeRef negated(const NodeRef& x) { return compose(Op::Negative, {x}); }

/// The sum over the axes along which `shape` was broadcast.
[[nodiscard]] NodeRef sum_to(NodeRef x, const Shape& shape);
/// 0, 1, 2 and so on along one axis of a shape, and with extents of 1 after it.
[[nodiscard]] NodeRef positions_along(const Shape& shape, std::size_t axis);
[[nodiscard]] NodeRef flipped(const NodeRef& x, std::size_t axis);
/// `x` with that many zeros before and after it along an axis.
[[nodiscard]] NodeRef padded(const NodeRef& x, std::size_t axis, std::int64_t before, std::int64_t after);

}  // namespace weft::autodiff

#pragma once

// Small steps on one axis, which larger operations share. Callers have resolved the axis.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "graph/index_map.hpp"

namespace weft::detail {

/// The map that reads an input of this shape as it is.
[[nodiscard]] runtime::IndexMap whole_map(const Shape& shape);

/// The map of a gather or a scatter whose indices have this shape, and give the position on one axis.
[[nodiscard]] runtime::IndexMap map_along(const Shape& indices, std::size_t axis);

/// The same for a vector, and indices of any shape.
[[nodiscard]] runtime::IndexMap map_into_vector(const Shape& indices);

/// The elements of a vector at these positions, which are int64 and in range.
[[nodiscard]] NodeRef read_at(const NodeRef& vector, const NodeRef& positions);

/// `count` neighbours from `start`, which lie within the axis.
[[nodiscard]] NodeRef slice_axis(const Argument& x, std::size_t axis, std::int64_t start, std::int64_t count);

/// The elements in row-major order, as a vector.
[[nodiscard]] NodeRef flattened(const Argument& x);

/// `x` with `count` axes from `axis` replaced by others that hold as many elements.
[[nodiscard]] NodeRef regrouped(const NodeRef& x, std::size_t axis, std::size_t count, const Shape& extents);

/// `x` with axes of extent 1 after its own, so that among `rank` axes it broadcasts from `axis` on.
[[nodiscard]] NodeRef lying_along(const NodeRef& x, std::size_t axis, std::size_t rank);

/// `value`, of rank 0, in the shape of `x` but with this extent along the axis.
[[nodiscard]] NodeRef slab_beside(const NodeRef& x, std::size_t axis, std::int64_t extent, const NodeRef& value);

/// `x` between two such slabs.
[[nodiscard]] NodeRef pad_axis(const NodeRef& x, std::size_t axis, std::int64_t before, std::int64_t after,
                               const NodeRef& value);

/// Zero or one in any dtype, of rank 0.
[[nodiscard]] NodeRef zero_of(DType dtype);
[[nodiscard]] NodeRef one_of(DType dtype);

/// Lazy zeros, which take no memory.
[[nodiscard]] NodeRef broadcast_zero(DType dtype, const Shape& shape);

/// The elements of a contiguous node on the host.
template <class T>
std::span<T> elements_in(const NodeRef& stored) {
  return {static_cast<T*>(runtime::data_of(*stored)), static_cast<std::size_t>(stored->layout->size)};
}

inline std::span<const std::int64_t> integers_in(const NodeRef& stored) {
  return elements_in<const std::int64_t>(stored);
}

/// The sum of two extents. Throws ShapeError, which names `caller`, if it overflows.
[[nodiscard]] std::int64_t add_extents(std::string_view caller, std::int64_t a, std::int64_t b);

/// The start of an AxisMap whose edge has this period, and which moves the elements `shift` places forwards.
[[nodiscard]] std::int64_t periodic_start(std::int64_t shift, std::int64_t period);

/// Checks that pieces of one dtype fit together, in the name of `caller`, and joins them.
[[nodiscard]] NodeRef join(std::string_view caller, std::span<const NodeRef> pieces, std::size_t axis);

}  // namespace weft::detail

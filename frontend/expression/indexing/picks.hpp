#pragma once

#include <atomic>
#include <span>
#include <vector>

#include <weft/indexing.hpp>

#include "graph/index_map.hpp"

namespace weft::detail {

/// The arguments of a gather or a scatter.
struct Picks {
  runtime::IndexMap map;
  std::vector<NodeRef> indices;
  mutable std::atomic<std::int64_t> count = 1;
};

/// The node with `count` more axes of extent 1 at the end.
[[nodiscard]] NodeRef with_trailing_axes(const NodeRef& node, std::size_t count);

/// Throws IndexError unless the mask has the extents of the shape's axes from `axis` on.
void check_mask(const Shape& mask, const Shape& shape, std::size_t axis);

inline bool is_mask(const AnyIndex& index) { return index.array.get() != nullptr && index.array->dtype == DType::Bool; }

/// Where nothing is picked, no evaluation would read the checked indices. They are then evaluated at once, so that one
/// which is out of range still throws.
void check_unused_indices(const Shape& picked, std::span<const NodeRef> indices, Site site);

}  // namespace weft::detail

#pragma once

// The parts of basic indexing that indexing by arrays shares.

#include <weft/slice.hpp>

#include "graph/index_map.hpp"

namespace weft::detail {

/// The axes that an ellipsis stands for, when the other indices take `named`. Throws IndexError if the shape has too
/// few, or there are several ellipses.
[[nodiscard]] std::size_t axes_left_over(const Shape& shape, std::size_t named, std::size_t ellipses);

/// Adds an index that starts at `axis` of the input to the map. Returns the axis at which the next one starts.
[[nodiscard]] std::size_t add_basic_index(runtime::IndexMap& map, const Subscript& index, const Shape& input,
                                          std::size_t axis, std::size_t left_over);

}  // namespace weft::detail

#pragma once

// The parts of basic indexing that indexing by arrays shares.

#include <weft/slice.hpp>

#include "runtime/expression/index_map.hpp"

namespace weft::detail {

/// Throws IndexError unless the index, which may count from the end, is in range.
std::int64_t resolve_position(std::int64_t index, const Shape& shape, std::size_t axis);

/// Throws IndexError if the shape has fewer axes than `count`.
void check_index_count(const Shape& shape, std::size_t count);

/// Adds an axis to the map's result, by Python's rules: bounds count from the end when negative, and clamp.
void add_slice(runtime::IndexMap& map, const Slice& slice, const Shape& input, std::size_t axis);

}  // namespace weft::detail

#pragma once

#include <array>

#include <weft/detail/argument.hpp>

#include "runtime/expression/words.hpp"
#include "runtime/storage/node.hpp"

namespace weft::runtime {

/// Every slice, transpose, flip and broadcast is one of these. The input repeats along axes that no entry names.
struct IndexMap {
  /// Adds an axis to the result, which walks the whole of the input's `axis`.
  void keep(const Shape& input, std::size_t axis) {
    axes[axis] = {.axis = static_cast<std::int64_t>(shape.size())};
    shape.push_back(input[axis]);
  }

  Shape shape;                         ///< Of the result.
  std::array<AxisMap, max_rank> axes;  ///< One for each axis of the input.
};

/// A window on a stored operand, unless the map has edges, or else a lazy view.
[[nodiscard]] NodeRef remap(const detail::Argument& input, const IndexMap& map);

}  // namespace weft::runtime

#pragma once

// Reading einsum's subscripts.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "frontend/expression/products/contract.hpp"

namespace weft::detail {

/// A letter's label is its ASCII code. The axes under an ellipsis take the labels just below `max_rank`.
template <class T>
using PerLabel = std::array<T, 128>;

struct Subscripts {
  std::vector<Labels> inputs;  ///< One label for each axis of each operand. Labels may repeat.
  Labels output;
  PerLabel<std::int64_t> extents;  ///< An operand has this extent for the label, or 1.
};

/// Throws ShapeError if the text is malformed, or does not fit the operands.
[[nodiscard]] Subscripts read_subscripts(std::string_view text, std::span<const NodeRef> operands);

}  // namespace weft::detail

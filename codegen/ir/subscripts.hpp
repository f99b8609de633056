#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codegen/ir/loops.hpp"

namespace weft::codegen {

/// An offset as a position on each axis of its array, for printing. `scope` has the open loops, the outermost first.
///
/// An offset can be split among the axes in many ways, and the one returned stays within the shape in a sample of the
/// iterations. There is none if a loop runs across several axes, as merged loops do.
[[nodiscard]] std::optional<std::vector<Index>> subscripts_of(const Index& offset, const Array& array,
                                                              std::span<const Loop* const> scope);

}  // namespace weft::codegen

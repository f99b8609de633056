#pragma once

// A tensor in the tuple of a loop's states or inputs is a copy, which its user does not think of as another tensor.

#include <span>
#include <utility>
#include <vector>

#include "frontend/loops/parts.hpp"

namespace weft::loops {

/// The copies under `result` that such a tuple made of one of `tensors`, each with that one's position. They still have
/// its values.
[[nodiscard]] std::vector<std::pair<NodeRef, std::size_t>> copies_in_tuples(const Node& result,
                                                                            std::span<const NodeRef> tensors);

}  // namespace weft::loops

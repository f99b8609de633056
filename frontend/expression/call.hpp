#pragma once

#include <span>
#include <vector>

#include <weft/call.hpp>

#include "graph/kinds.hpp"

namespace weft::detail {

/// Whether it is the result of `vectorize`.
[[nodiscard]] bool applies_function(const Node& node);
/// Whether a stored node holds a function of `vectorize` that captures something, or is a pointer.
[[nodiscard]] bool holds_captures(const Node& stored);

/// A Call's results. The inputs have been broadcast to the batch.
/// `requested` is for a shape rule that cannot tell the results' dtype.
[[nodiscard]] std::vector<AnyLazy> make_call(kind::Call call, std::span<const Node* const> inputs,
                                             DType requested = DType::Bool);

}  // namespace weft::detail

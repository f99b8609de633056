#pragma once

// What stored values were computed from. `grad` takes them for constants, so it would miss a part of the gradient if
// one came from an input. Each thread logs the operands of its last statements, and `grad` reads that log backwards.

#include <cstddef>
#include <optional>
#include <span>

#include "core/storage/node.hpp"

namespace weft::autodiff {

using detail::Node;
using detail::NodeRef;

/// For new storage that no assignment wrote.
void note_result(const Node& result, std::span<const NodeRef> operands);

/// The position of an input from whose present values one of the stored `operands` was computed. Null and lazy inputs
/// are passed over.
[[nodiscard]] std::optional<std::size_t> input_behind(std::span<const NodeRef> operands,
                                                      std::span<const NodeRef> inputs);

}  // namespace weft::autodiff

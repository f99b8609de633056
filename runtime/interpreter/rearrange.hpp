#pragma once

// The interpreter's nodes that move elements. Each takes the values of the node's inputs.

#include <span>

#include "graph/graph.hpp"
#include "runtime/interpreter/array.hpp"

namespace weft::runtime {

/// A View or a Gather. `arguments` are the call's slots.
[[nodiscard]] Array gather(const graph::Node& node, std::span<const Array> inputs,
                           std::span<const std::uint64_t> arguments);
[[nodiscard]] Array scatter(const graph::Node& node, std::span<const Array> inputs,
                            std::span<const std::uint64_t> arguments, bool has_fma);
[[nodiscard]] Array concat(const graph::Node& node, std::span<const Array> inputs);

}  // namespace weft::runtime

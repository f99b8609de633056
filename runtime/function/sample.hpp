#pragma once

#include <cstdint>
#include <vector>

#include <weft/function.hpp>

#include "runtime/function/interface.hpp"
#include "runtime/storage/node.hpp"

namespace weft::runtime {

/// What a function builds for one set of extents.
struct Sample {
  graph::Graph graph;
  /// By slot. Each is an input, an output, a captured tensor or a word.
  std::vector<SlotSource> slots;
  std::vector<NodeRef> captured;
  std::vector<Spec> outputs;
};

/// Calls the function on parameters that have no elements. `open` has a value for each extent of -1, in order.
[[nodiscard]] Sample take_sample(detail::Traceable function, const std::vector<Spec>& specs,
                                 const std::vector<std::int64_t>& open);

}  // namespace weft::runtime

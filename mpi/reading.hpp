#pragma once

// For each kind of node: what a box of it reads of its inputs, and the node that computes it from those. Each element
// is computed by the same operations as in the whole node, so no bit changes.

#include <optional>
#include <span>
#include <vector>

#include "graph/index_map.hpp"
#include "mpi/box.hpp"

namespace weft::mpi {

struct Reading {
  Box computed;                            ///< It contains the box that was asked for.
  std::vector<Box> inputs;                 ///< An input whose box is empty, or missing, is not read.
  std::optional<runtime::IndexMap> map{};  ///< Of a View, a Gather or a Scatter, between those.
};

/// Where a box of a periodic view passes from the end of its input to the start. Each side is then read by itself.
struct Seam {
  std::size_t axis;
  Box before, after;
};

/// These take a lazy node that is no part of a loop, and a box that is not empty.
[[nodiscard]] std::optional<Seam> seam_in(const Node& node, const Box& box);
/// The box has no seam.
[[nodiscard]] Reading reading_of(const Node& node, const Box& box);
/// `inputs` have the shapes of the reading's boxes.
[[nodiscard]] NodeRef node_for(const Node& node, const Reading& reading, Nodes inputs);

/// Whether the node is one of those Calls.
[[nodiscard]] bool is_call_of(const Node& node, std::initializer_list<const CallDefinition*> builtins);
[[nodiscard]] bool is_search(const Node& node);

}  // namespace weft::mpi

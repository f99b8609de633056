#pragma once

// How a position in a node maps to a position in its input.

#include <utility>
#include <vector>

#include "codegen/rewrite/sized_graph.hpp"
#include "codegen/stages/node_facts.hpp"

namespace weft::codegen {

using Position = std::vector<Index>;

/// Where a view, a gather or a reshape reads its first input, or a scatter updates it.
[[nodiscard]] Position input_position(const SizedGraph& sized, const graph::Node& node, const Position& position,
                                      std::span<const Index> gathered);

/// The position with 0 on the axes along which a node repeats. Its value there depends on no other variables.
[[nodiscard]] Position varying_part(const NodeFacts& facts, Position position);

/// What each array of indices of a gather or a scatter gives at a position, and within a loop at a step.
[[nodiscard]] std::vector<Index> gathered_positions(const SizedGraph& sized, const std::vector<NodeFacts>& facts,
                                                    const graph::Node& node, const Position& position,
                                                    const Index& step);

/// Where each piece of a concat starts, and then where the last one ends.
[[nodiscard]] std::vector<Index> piece_starts(const SizedGraph& sized, const graph::Node& concat);

/// The position in one piece of a concat that is nearest to a position in the whole.
[[nodiscard]] Position piece_position(const SizedGraph& sized, const graph::Node& concat, std::size_t piece,
                                      Position position);

/// Of a scatter that writes a box: where the box starts and ends on each axis of its base.
[[nodiscard]] std::vector<std::pair<Index, Index>> box_of(const SizedGraph& sized, const graph::Node& scatter);

/// The position in the values of such a scatter that is nearest to a position in the whole.
[[nodiscard]] Position position_in_box(const SizedGraph& sized, const graph::Node& scatter, const Position& position);

}  // namespace weft::codegen

#pragma once

// Which of the interpreter's nodes are never stored whole. Their readers compute them one slab at a time, so that a
// reduction of a large broadcast takes about the memory of its result.

#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace weft::runtime {

/// The elements in a slab, unless one line of a reduction has more. A node that is no larger is simply stored.
inline constexpr std::int64_t slab_size = 1 << 16;

[[nodiscard]] bool is_large(const graph::Node& node);

/// A range of positions along each axis of a node.
struct Box {
  [[nodiscard]] static Box around(const graph::Node& node);

  Shape start, shape;

  friend bool operator==(const Box&, const Box&) = default;
};

struct SlabPlan {
  bool is_deferred = false;     ///< It is computed only in boxes, as its readers ask for them.
  bool reads_deferred = false;  ///< One of its inputs is.
  /// The most elements of any deferred node that one of its own elements needs.
  std::int64_t weight = 1;
  graph::NodeId last_use = graph::absent;  ///< The last stored node that needs it.
};

/// One for each node.
[[nodiscard]] std::vector<SlabPlan> plan_slabs(const graph::Graph& graph);

/// A node that computes one box of another, from these boxes of its inputs.
struct BoxedNode {
  graph::Node node;
  std::vector<Box> inputs;
};

/// For a node that is deferred or reads one that is. `arguments` are the call's slots.
[[nodiscard]] BoxedNode boxed(const graph::Graph& graph, graph::NodeId id, const Box& box,
                              std::span<const std::uint64_t> arguments);

}  // namespace weft::runtime

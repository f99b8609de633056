#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "frontend/function/callable.hpp"
#include "frontend/function/interface.hpp"

namespace weft::runtime {

/// All that a call of a function adds to its specs.
struct Inputs {
  std::vector<std::int64_t> open;  ///< A value for each extent of -1, in order.
  Device device{};

  friend bool operator==(const Inputs&, const Inputs&) = default;
};

/// What a function builds for one set of extents.
struct Sample {
  /// The bytes that the captured nodes span.
  [[nodiscard]] std::int64_t captured_bytes() const;

  Inputs inputs;
  graph::Graph graph;
  bool has_empty_shape = false;
  /// By slot. Each is an input, an output, a captured tensor or a word.
  std::vector<SlotSource> slots;
  std::vector<NodeRef> captured;
  std::vector<Spec> outputs;
  std::vector<NodeRef> parameters;
  std::vector<std::uintptr_t> places;  ///< See Callable::places.
  bool is_lasting = false;
  Observed observed;  ///< Its reads are stored nodes, each once, of storage that outlives the call.
};

/// Calls the function on parameters that have no elements.
[[nodiscard]] Sample take_sample(const Callable& function, const std::vector<Spec>& specs, const Inputs& inputs);

/// Nothing if the function refuses these extents.
[[nodiscard]] std::optional<Sample> try_to_sample(const Callable& function, const std::vector<Spec>& specs,
                                                  const Inputs& inputs);

/// A sample for some small extents that the function takes. If there are none, it throws the function's first error.
[[nodiscard]] Sample take_first_sample(const Callable& function, const std::vector<Spec>& specs);

/// The stored nodes and the parameters under a node, each once.
[[nodiscard]] std::vector<const Node*> leaves_under(const Node& root);

/// All the memory that a stored node spans, as a vector.
[[nodiscard]] NodeRef span_of(const Node& stored);

/// Whether two stored nodes span the same memory, or memory with the same bytes, and start at the same place in it.
[[nodiscard]] bool span_same_elements(const Node& a, const Node& b);

/// Whether they have the same graph, with the same scalars and elements.
[[nodiscard]] bool are_alike(const Sample& a, const Sample& b);

}  // namespace weft::runtime

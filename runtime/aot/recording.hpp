#pragma once

// A recording: the graphs that a program evaluated, as text. They are from before fusion, so that a later weft can
// still compile them, and hold no addresses or values.

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"
#include "runtime/aot/recording_place.hpp"

namespace weft::runtime {

struct RecordedExpression {
  std::string id;  ///< Follows from the graph.
  graph::Graph graph;
  Place place{};
};

/// Throws IoError, which names the file and the cause, for one that is damaged, truncated or from a newer weft.
[[nodiscard]] std::vector<RecordedExpression> read_recording(std::string_view path);

/// Adds a graph without symbols, unless the file has it. A known `place` replaces the one in the file. Any number of
/// processes may add at once. Throws IoError, and leaves the file as it was, if it cannot be read or written.
void add_to_recording(std::string_view path, const graph::Graph& graph, const Place& place = {});

}  // namespace weft::runtime

#pragma once

// Graphs from text, which may come from anywhere.

#include <stdexcept>
#include <string_view>

#include "graph/graph.hpp"

namespace weft::graph {

/// Says what is wrong with a line or a graph. The caller knows where it came from.
class BadGraph : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Adds the node or result that one line of `to_string` gives. It knows no symbols. Throws BadGraph.
void parse_line(std::string_view line, Graph& graph);

/// Throws BadGraph unless an evaluation could have given this graph. That is more than `verify` asks, which also meets
/// generic graphs and the compiler's own, and it is all that the compiler relies on.
void verify_exact(const Graph& graph);

}  // namespace weft::graph

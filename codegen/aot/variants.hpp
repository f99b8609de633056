#pragma once

#include <span>
#include <vector>

#include "runtime/aot/recording.hpp"

namespace weft::codegen {

struct Variant {
  int generality;  ///< 0 for a recorded graph.
  runtime::Place place;
  graph::Graph graph;
};

/// The graphs to precompile for a recording: each as it is, and then ever more general ones for other sizes and
/// strides.
[[nodiscard]] std::vector<Variant> variants_of(std::span<const runtime::RecordedExpression> recorded);

}  // namespace weft::codegen

#pragma once

#include <vector>

#include "runtime/function/sample.hpp"

namespace weft::runtime {

struct Trace {
  graph::Graph graph;  ///< Its symbols are the interface's.
  Interface interface;
  std::vector<NodeRef> captured;
};

/// Finds one graph for all the extents that fit the specs.
///
/// Expressions check and compute shapes as they are built, with numbers, so the function is sampled. Extents that can
/// only grow together become one unknown. Each size, slice start and scalar is then fitted as a polynomial of the
/// unknowns, such as the count that `mean` divides by, and the fit is checked on other extents, small and large.
/// Throws ShapeError if the function depends on an unknown in some other way.
[[nodiscard]] Trace trace(detail::Traceable function, const std::vector<Spec>& specs);

}  // namespace weft::runtime

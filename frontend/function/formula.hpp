#pragma once

#include <optional>
#include <vector>

#include "frontend/function/sample.hpp"

namespace weft::runtime {

/// One graph for a range of extents, whose sizes, slice starts and scalars are polynomials of them.
struct Formula {
  graph::Graph graph;  ///< Its symbols are the interface's.
  Interface interface;
  Sample sample;  ///< The one whose captured tensors the interface numbers.
  /// Whether a captured tensor is repeated along an open extent, as the weights of a matrix product are.
  bool stretches_captures = false;
};

struct Search {
  std::optional<Formula> formula;
  /// Whether `shape` or `size` told the function a number that depends on an open extent. It may then do anything at
  /// an extent that was not sampled, so the formula is no more than a graph that is likely to match.
  bool reads_extents = false;
};

/// Finds one graph for the extents that fit the specs, given any sample of the function.
///
/// Expressions check and compute shapes as they are built, with numbers, so the function is sampled. Extents that can
/// only grow together become one unknown, and each number is read off as a polynomial of the unknowns.
///
/// For a function that does not read its extents, that is exact. It makes the same calls whatever they are, so only
/// weft's own operations see them. Those add and multiply, which a polynomial follows, or else they clamp, compare or
/// divide. A result that has bent away from the polynomial in one of these ways does not come back to it, so the
/// formula holds throughout a range if it holds at the ends and at a run of extents within. Both are checked.
[[nodiscard]] Search find_formula(const Callable& function, const std::vector<Spec>& specs, const Sample& first);

}  // namespace weft::runtime

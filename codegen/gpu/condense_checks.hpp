#pragma once

#include "graph/graph.hpp"

namespace weft::codegen::gpu {

/// Only the host can throw, so a GPU must report a bad index to it. This reduces the indices of each check to a single
/// one to report: an index that is out of range, or else 0. Expects reductions not to be split yet.
///
///     check(ids, n)   =>   check(max(where(-n <= ids < n, 0, uint64(ids))), n)
///
/// It also takes every Call for one that may throw, so that none writes a target itself. A body on a GPU does not look
/// at the verdicts, and its library may be missing.
[[nodiscard]] graph::Graph condense_checks(const graph::Graph& graph);

}  // namespace weft::codegen::gpu

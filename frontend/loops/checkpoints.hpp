#pragma once

// The gradient of a loop needs the state before each step. A loop over runs of steps needs only the state before each
// run, and computes those within a run again:
//
//     iterate(f, s, 100)   =>   iterate(f, iterate(t -> iterate(f, t, 10), s, 9), 10)

#include "frontend/loops/parts.hpp"

namespace weft::loops {

/// The same values, in which each loop whose states would take more than `most_bytes` for all its steps is such a loop
/// of loops. Their lengths are about the square root of its own.
[[nodiscard]] Nodes with_checkpoints(Nodes roots, std::int64_t most_bytes);

}  // namespace weft::loops

#pragma once

#include "codegen/rewrite/sized_graph.hpp"

namespace weft::codegen {

/// Small rewrites of one node each, for a CPU.
///
///     astype<uint8>(astype<double>(bytes))   =>   bytes, which fill a vector eight times as well
///     search(copy of table[:, 0], needles)   =>   search(table, needles), which reads the first column in place
void simplify(SizedGraph& sized);

}  // namespace weft::codegen

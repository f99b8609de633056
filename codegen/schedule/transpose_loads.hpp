#pragma once

#include "codegen/stages/stage.hpp"

namespace weft::codegen {

/// Where a sweep's loads are scattered along its vector loop and contiguous along another, cuts those two loops into
/// blocks, and copies each block of such a load to scratch through register shuffles. Every access then runs along
/// cache lines. A sweep without such loads comes back as it is. Adds the scratch arrays to `staging`.
///
///   for i, j: y[i, j] = 2 * x[j, i]   ->   for each block of i and j:
///                                            t = transpose(that block of x)
///                                            for i, j in the block: y[i, j] = 2 * t[i, j]
[[nodiscard]] Block transpose_loads(Sweep sweep, Staging& staging);

}  // namespace weft::codegen

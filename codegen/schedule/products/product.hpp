#pragma once

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// The loops of a dot. A patch of the result stays in registers for one chain of multiply-adds. A factor that is
/// computed, transposed or far apart in memory is first copied to scratch, a block at a time. Expects merged loops, and
/// adds the scratch arrays to `staging`.
///
///   for i, j: c[i, j] = sum over k of a[i, k] * b[k, j]   ->   for each block of j and k:
///                                                                copy that block of b to scratch
///                                                                for each patch of 6 rows by 2 vectors:
///                                                                  for k: patch += a[i, k] * copy[k, j]
///                                                                  c[i, j] += patch
[[nodiscard]] Block schedule_product(const Stage& stage, Staging& staging, const runtime::Target& target,
                                     Chooser& chooser);

}  // namespace weft::codegen

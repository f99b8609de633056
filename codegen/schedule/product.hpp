#pragma once

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// The loops of a dot. A patch of the result stays in registers for one chain of multiply-adds. A factor that is
/// computed, transposed or far apart in memory is first copied to scratch, a block at a time. Expects merged loops, and
/// adds the scratch arrays to `staging`.
[[nodiscard]] Block schedule_product(const Stage& stage, Staging& staging, const runtime::Target& target);

}  // namespace weft::codegen

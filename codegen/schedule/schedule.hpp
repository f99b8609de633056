#pragma once

#include "codegen/fusion/group.hpp"
#include "runtime/process/target.hpp"

namespace weft::codegen {

/// Turns a group into a nest: cuts its tiles, moves its inner stages' arrays to scratch, and gives each stage its loops
/// and vectors. Changes the group's stages and their arrays in `staging`.
[[nodiscard]] Nest schedule(Group group, Staging& staging, const runtime::Target& target);

}  // namespace weft::codegen

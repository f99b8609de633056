#pragma once

#include "codegen/fusion/group.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Turns a group into a nest for a CPU: cuts its tiles, gives each stage its loops and vectors, and lays out the
/// scratch. Changes the group's stages and their arrays in `staging`.
[[nodiscard]] Nest schedule(Group group, Staging& staging, const runtime::Target& target, Chooser& chooser);

}  // namespace weft::codegen

#pragma once

#include "codegen/fusion/windows.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Turns a group into a nest for a CPU: cuts its tiles, gives each stage its loops and vectors, and lays out the
/// scratch. Changes the group's stages and their arrays in `staging`.
///
///   for i < 1000: y[i] = f(x[i])   ->   for each tile: for i in the tile, in vectors: y[i] = f(x[i])
[[nodiscard]] Nest schedule(Group group, Staging& staging, const runtime::Target& target, Chooser& chooser,
                            std::span<const Window> windows = {});

/// The nest of a stage that runs a Call, with a tile for each position in its batch.
[[nodiscard]] Nest schedule_call(const Stage& stage, Staging& staging, std::string boundary);

}  // namespace weft::codegen

#pragma once

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Gives one stage, already cut down to a tile, its loop order and its vectors. Adds any scratch arrays to `staging`.
///
///   for c < 3: for i < n: y[i, c] = x[c, i]   ->   for i < n, in vectors:
///                                                    y[i, 0], y[i, 1], y[i, 2] = x[0, i], x[1, i], x[2, i]
[[nodiscard]] Block schedule_stage(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser);

}  // namespace weft::codegen

#pragma once

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Gives one stage, already cut down to a tile, its loop order and its vectors. Adds any scratch arrays to `staging`.
[[nodiscard]] Block schedule_stage(Stage stage, Staging& staging, const runtime::Target& target);

}  // namespace weft::codegen

#pragma once

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Schedules a map whose indices divide some of its variables. Where that leaves runs that vectors can walk, an outer
/// loop counts them, and does all the dividing.
///
///   for i < n: y[i] = x[i / 56, i % 56]   ->   for r < n / 56: for i < 56: y[56 * r + i] = x[r, i]
[[nodiscard]] Block schedule_in_runs(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser);

}  // namespace weft::codegen

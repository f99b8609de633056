#pragma once

#include <vector>

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// The nests of a scan whose rows are too few to fill the GPU, and which so has to be cut along its axis: one that
/// clears the board of its Relay, and one pass over the elements. None for any other scan.
[[nodiscard]] std::vector<Nest> cut_long_scan(Stage scan, Staging& staging, const runtime::Target& target);

}  // namespace weft::codegen::gpu

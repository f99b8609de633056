#pragma once

#include <vector>

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// A scan with too few rows to fill the GPU is cut into tiles along its axis. Returns two nests, of which the first
/// clears the board of the LookBack, or none for any other scan.
///
///     for i: out[i] = out[i - 1] + x[i]   =>   for each tile t, in parallel:
///                                                scan the tile, and post its total as board[t]
///                                                wait for board[0..t], and add their sum to each element
[[nodiscard]] std::vector<Nest> cut_long_scan(Stage scan, Staging& staging, const runtime::Target& target);

}  // namespace weft::codegen::gpu

#pragma once

#include <span>
#include <vector>

#include "codegen/fusion/group.hpp"
#include "codegen/fusion/windows.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

struct Tiles {
  Nest nest;                  ///< Without blocks or scratch as yet.
  std::vector<Stage> stages;  ///< What one tile computes, in the order in which it does.
};

/// Cuts a group into tiles, so that threads can share them and its inner stages stay in the cache. Each stage is left
/// with loops over its footprint, and the inner ones' arrays in `staging` become scratch of that size. Expects no
/// routine. Given windows, the tiles cover only those.
///
///   for i < 1000: y[i] = f(x[i])   ->   for tile < 4:
///                                         for i < 250: y[250 * tile + i] = f(x[250 * tile + i])
[[nodiscard]] Tiles cut_tiles(Group group, Staging& staging, const runtime::Target& target, Chooser& chooser,
                              std::span<const Window> windows = {});

}  // namespace weft::codegen

#pragma once

#include <vector>

#include "codegen/fusion/group.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// Puts the stages into groups, in the order in which the groups run.
///
///   for i: t[i] = exp(x[i])                 for each tile:
///   for i: y[i] = t[i] + t[i + 1]     ->      for i in the tile, and one more: t[i] = exp(x[i])
///                                             for i in the tile: y[i] = t[i] + t[i + 1]
///
/// A stage joins the group of its readers, which carry a tile's footprint back to it. The group then stops tiling each
/// axis that the footprint does not follow, since the stage would otherwise be computed again for every tile. The rules
/// keep it out if that leaves too few tiles for the threads, or scratch too large for the cache. A stage that
/// would otherwise be inlined into its readers may join each of their groups; see separate_stages.hpp.
[[nodiscard]] std::vector<Group> fuse(const Staging& staging, const runtime::Target& target, Chooser& chooser);

}  // namespace weft::codegen

#pragma once

#include <vector>

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// Whether more updates could meet in one element than one thread should take in turn.
[[nodiscard]] bool has_many_turns(const Stage& scatter);

/// The axes of the target on which it depends whether two updates meet.
[[nodiscard]] std::vector<std::size_t> deciding_axes(const Stage& scatter);

/// Whether the updates can be done in any order. Those that add floats cannot, unless the options allow it.
[[nodiscard]] bool may_spread(const Stage& scatter, const std::vector<Array>& arrays, const runtime::Target& target);

/// Stages that do the updates in parallel. Additions become atomic. Of several writes to one element the last must
/// stay, so they first compete for it in a temporary.
///
///     for k in order: out[ids[k]] = v[k]   =>   for k: last[ids[k]] = 0
///                                               for k: atomic_max(last[ids[k]], k)
///                                               for k: if last[ids[k]] == k: out[ids[k]] = v[k]
[[nodiscard]] std::vector<Stage> spread_scatter(const Stage& scatter, Staging& staging);

}  // namespace weft::codegen::gpu

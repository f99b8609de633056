#pragma once

#include <vector>

#include "codegen/fusion/group.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// The nests of the groups, in order. Most have one. A scatter, a concat, a sort and a long scan may take several.
///
///     for i in 0..n: out[i] = f(x[i])   =>   for each tile, a block of threads:
///                                              each thread, for its few i: out[i] = f(x[i])
[[nodiscard]] std::vector<Nest> schedule(const std::vector<Group>& groups, Staging& staging,
                                         const runtime::Target& target);

}  // namespace weft::codegen::gpu

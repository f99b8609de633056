#pragma once

#include <vector>

#include "codegen/fusion/group.hpp"
#include "runtime/process/target.hpp"

namespace weft::codegen::gpu {

/// The kernels of a group. A scatter or a routine may take several, and add stages and temporaries to `staging`.
[[nodiscard]] std::vector<Nest> schedule(Group group, Staging& staging, const runtime::Target& target);

}  // namespace weft::codegen::gpu

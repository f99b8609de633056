#pragma once

#include "codegen/fusion/group.hpp"
#include "runtime/plan/gpu_code.hpp"

namespace weft::codegen::gpu {

/// The group as a library's product, if it is a large one of plain matrices, at most rounded afterwards. A matrix's
/// slot is its ArrayId, until `give_slots`.
[[nodiscard]] runtime::LibraryProduct as_library_product(const Group& group, const Staging& staging);

void give_slots(runtime::LibraryProduct& product, const std::vector<Array>& arrays);

}  // namespace weft::codegen::gpu

#pragma once

#include "codegen/fusion/group.hpp"
#include "runtime/plan/gpu_code.hpp"

namespace weft::codegen::gpu {

/// Describes the group for cuBLASLt, if it is a large product of stored matrices, at most rounded afterwards. Otherwise
/// the description is empty. The slot of each matrix holds its ArrayId until `give_slots` has run.
///
///     for i, j: c[i, j] = sum over k of a[i, k] * b[k, j]   =>   the same loops, and the arguments of a GEMM
[[nodiscard]] runtime::LibraryProduct as_library_product(const Group& group, const Staging& staging);

void give_slots(runtime::LibraryProduct& product, const std::vector<Array>& arrays);

}  // namespace weft::codegen::gpu

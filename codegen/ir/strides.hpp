#pragma once

// How loops walk memory, and how new arrays are laid out.

#include <vector>

#include "codegen/ir/loops.hpp"
#include "core/process/target.hpp"

namespace weft::codegen {

/// About how many bytes an access moves with each step of a variable. It is large where the step varies.
[[nodiscard]] double stride_bytes(const Access& access, Variable variable, const std::vector<Array>& arrays);

/// The positions of the loops, outermost first, so that inner loops take the shortest steps through the largest arrays.
[[nodiscard]] std::vector<std::size_t> order_by_stride(const std::vector<Loop>& loops,
                                                       const std::vector<Access>& accesses,
                                                       const std::vector<Array>& arrays);

/// 0, 1, ..., rank - 1.
[[nodiscard]] std::vector<std::size_t> row_major_order(std::size_t rank);

/// The strides of an array without gaps, whose axes lie in `order`, or else in row-major order.
[[nodiscard]] std::vector<Index> dense_strides(const std::vector<Index>& extents,
                                               const std::vector<std::size_t>& order);
[[nodiscard]] std::vector<Index> dense_strides(const std::vector<Index>& extents);

/// The instructions with which a vector along a variable is loaded or stored. Stores that fill each other's gaps and
/// loads that are transposed in blocks take fewer.
[[nodiscard]] double cost_of_vector_access(const Index& offset, Variable variable, int lanes, bool is_load);

/// How many rows of elements of that size are transposed together.
inline int rows_in_a_patch(int size, const runtime::Target& target) {
  return std::min(target.vector_bytes() / size, 16);
}

}  // namespace weft::codegen

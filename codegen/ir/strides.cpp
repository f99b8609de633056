#include "codegen/ir/strides.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <ranges>

#include "codegen/ir/quotients.hpp"

namespace weft::codegen {

double stride_bytes(const Access& access, Variable variable, const std::vector<Array>& arrays) {
  constexpr double irregular_stride = 16;
  const std::optional<Index> stride = access.offset.usual_stride(variable);
  return (stride ? std::abs(stride->estimate()) : irregular_stride) * size_of(arrays[access.array].dtype);
}

std::vector<std::size_t> order_by_stride(const std::vector<Loop>& loops, const std::vector<Access>& accesses,
                                         const std::vector<Array>& arrays) {
  std::vector<double> scores;
  for (const Loop& loop : loops) {
    double sum = 0;
    double total_weight = 0;
    for (const Access& access : accesses) {
      const double bytes = stride_bytes(access, loop.variable, arrays);
      if (bytes == 0) continue;
      // A scattered write costs more than a scattered read, which can also be transposed in blocks.
      const Array& array = arrays[access.array];
      const double weight = array.bytes().estimate() * (array.home == Array::Home::Target ? 2 : 1);
      sum += weight * std::log2(bytes);
      total_weight += weight;
    }
    // Rounded, so that loops that walk alike keep their logical order.
    scores.push_back(total_weight > 0 ? std::round(4 * sum / total_weight) : std::numeric_limits<double>::infinity());
  }
  std::vector<std::size_t> order = row_major_order(loops.size());
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t loop) { return scores[loop]; });
  auto next = std::ranges::find(loops, true, &Loop::is_ordered);
  for (std::size_t& position : order) {
    if (!loops[position].is_ordered) continue;
    position = static_cast<std::size_t>(next - loops.begin());
    next = std::ranges::find(next + 1, loops.end(), true, &Loop::is_ordered);
  }
  return order;
}

double cost_of_vector_access(const Index& offset, Variable variable, int lanes, bool is_load) {
  /// Finding out that a vector lies between the bends of a clamp or a quotient.
  constexpr double cost_of_a_checked_vector = 8;
  const std::optional<Index> stride = offset.stride(variable);
  const std::int64_t step = stride ? stride->constant().value_or(INT64_MAX) : INT64_MAX;
  if (step == 0 || step == 1) return 1;
  if (step == -1) return 2;
  if (is_load && step > 0 && step <= widest_shuffled_stride) return 2.0 * static_cast<double>(step);
  // Each lane writes to a cache line of its own.
  if (!is_load && stride && stride->constant() && std::abs(step) >= 16) return 4.0 * lanes;
  // With a stride that is not known, a scalar loop has to multiply for each element as well.
  if (stride) return (!stride->constant() ? 1.0 : is_load ? 1.5 : 2.0) * lanes;
  if (offset.is_gathered()) return (is_load ? 3 : 4) * lanes;
  if (is_load && period_for_spans(offset, variable, lanes) > 0) return 2;
  return is_load && is_usually_contiguous(offset, variable) ? cost_of_a_checked_vector : 8 * lanes;
}

std::vector<std::size_t> row_major_order(std::size_t rank) {
  std::vector<std::size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<Index> dense_strides(const std::vector<Index>& extents, const std::vector<std::size_t>& order) {
  std::vector<Index> strides(extents.size());
  Index stride = 1;
  for (const std::size_t axis : std::views::reverse(order)) {
    strides[axis] = stride;
    stride *= extents[axis];
  }
  return strides;
}

std::vector<Index> dense_strides(const std::vector<Index>& extents) {
  return dense_strides(extents, row_major_order(extents.size()));
}

}  // namespace weft::codegen

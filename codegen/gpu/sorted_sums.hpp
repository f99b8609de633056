#pragma once

#include <cstdint>
#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen::gpu {

/// Up to so many additions to one element keep the CPU's order.
inline constexpr std::int64_t longest_ordered_sum = 256;

/// The nests of a scatter that adds, with the same bits on every run. The updates are sorted by their element, and one
/// thread adds those of each in turn. If they are many, other threads add up the later ones in pieces.
///
///     for k in order: out[ids[k]] += v[k]   =>   order = stable argsort(ids)
///                                                a thread for each run of equal ids: for k in the run: out[id] += v[k]
[[nodiscard]] std::vector<Nest> sum_in_sorted_order(const Stage& scatter, Staging& staging);

}  // namespace weft::codegen::gpu

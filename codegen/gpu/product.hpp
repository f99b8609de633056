#pragma once

#include <cstdint>
#include <vector>

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

/// The usual extent of an axis that a product may lack.
[[nodiscard]] inline double length_of(const Stage& stage, int axis) {
  return axis != absent ? typical_length(stage.axes[axis]) : 1;
}

/// The extent on each axis of a tile that pays for copying a dot's factors. Empty for a dot that is better left to a
/// thread for each output, and for any other stage.
[[nodiscard]] std::vector<std::int64_t> least_product_tile(const Stage& stage, const runtime::Target& target);

/// The loops of a dot, with the CPU's chains of multiply-adds. Expects merged loops, and adds at most `free_bytes` of
/// scratch to `staging`.
///
///     for i, j: c[i, j] = sum over k of a[i, k] * b[k, j]   =>   for each slab of k:
///                                                                  copy its parts of a and b to shared memory
///                                                                  each thread: for k: patch += a[., k] * b[k, .]
[[nodiscard]] Block schedule_product(Stage stage, Staging& staging, const runtime::Target& target, int threads,
                                     std::int64_t free_bytes);

}  // namespace weft::codegen::gpu

#pragma once

// The dots whose method is TensorCores or Attention.
//
//     for i, j: c[i, j] = sum over k of a[i, k] * b[k, j]   =>   for each slab of k:
//                                                                  start to copy a later slab to shared memory
//                                                                  each warp: sums += mma(parts of this slab)

#include <cstdint>
#include <vector>

#include "codegen/stages/stage.hpp"
#include "core/process/target.hpp"

namespace weft::codegen::gpu {

[[nodiscard]] inline bool is_collective(const Stage& stage) {
  return stage.reduced && stage.reduced->method != graph::DotMethod::Chains;
}

/// The threads of a block that computes such a dot: two warps by two.
inline constexpr int collective_threads = 128;

/// What such a dot asks of its group's tiles.
struct CollectiveTile {
  std::vector<std::int64_t> extents;  ///< On each axis, of the part that it computes at a time.
  std::int64_t least_bytes;           ///< Of shared memory, for its slabs.
};

[[nodiscard]] CollectiveTile collective_tile(const Stage& stage, const runtime::Target& target);

/// The shared memory that a stage may use for itself. A result that is written in one piece can take the place of that.
struct SharedBudget {
  std::int64_t beside_result, over_result;
};

/// Expects merged loops.
[[nodiscard]] Block schedule_collective(const Stage& stage, Staging& staging, const runtime::Target& target,
                                        SharedBudget room);

}  // namespace weft::codegen::gpu

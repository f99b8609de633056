#pragma once

// What the schedule assumes of a GPU. The counts suit one of about 130 multiprocessors, and do no harm on smaller ones.

#include <cstdint>

#include "runtime/process/target.hpp"

namespace weft::codegen::gpu {

using runtime::block_threads;
using runtime::warp_threads;

/// The shared memory that a kernel may declare, and the part of it that holds values from one stage to another. The
/// rest is for what one stage needs: copies of factors, transposes and the exchange between warps.
inline constexpr std::int64_t most_shared_bytes = 48 << 10;
inline constexpr double most_fused_bytes = 36 << 10;

/// Memory moves in sectors, and four of them make the longest request of a warp that loads four bytes a thread.
inline constexpr double sector_bytes = 32;
inline constexpr double request_bytes = 128;
inline constexpr int widest_load_bytes = 16;

/// Fusion keeps at least this many blocks, if each has this much work, which takes about as long as a launch.
inline constexpr double fewest_blocks = 256;
inline constexpr double work_per_block = 32768;
/// With this many, each multiprocessor has several to switch between.
inline constexpr double ample_blocks = 512;

}  // namespace weft::codegen::gpu

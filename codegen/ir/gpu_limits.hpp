#pragma once

// What the schedule assumes of every GPU. The Target has the rest.

#include <bit>
#include <cstdint>

#include "core/process/target.hpp"

namespace weft::codegen::gpu {

inline constexpr int warp_threads = 32;
inline constexpr int usual_threads = 256, most_threads = 1024;  ///< Of a block.
inline constexpr int registers_of_a_block = 65536;

/// With this much shared memory for the values that pass from one stage to another, a multiprocessor holds enough
/// blocks to keep memory busy. A stage may use some more for itself: copies of factors, transposes and the exchange
/// between warps.
inline constexpr double usual_fused_bytes = 36 << 10;
inline constexpr std::int64_t usual_private_bytes = 12 << 10;

/// Memory moves in sectors, and four of them make the longest request of a warp that loads four bytes a thread.
inline constexpr double sector_bytes = 32;
inline constexpr double request_bytes = 128;
inline constexpr int widest_load_bytes = 16;
inline constexpr int bytes_of_all_banks = 128;

/// The neighbouring elements that one thread of a scan takes.
inline constexpr int scanned_run = 4;

/// Fusion keeps about two blocks for each multiprocessor, if each has this much work, which takes as long as a launch.
inline constexpr double work_per_block = 32768;
inline double fewest_blocks(const runtime::Target& target) {
  return static_cast<double>(std::bit_floor(2U * static_cast<unsigned>(target.cores)));
}
/// With this many, each multiprocessor has several to switch between.
inline double ample_blocks(const runtime::Target& target) { return 2 * fewest_blocks(target); }

}  // namespace weft::codegen::gpu

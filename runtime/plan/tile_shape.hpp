#pragma once

// The sizes of the blocks of time_tiles.hpp. Any are valid in which no block shrinks to less than nothing.

#include <array>
#include <cstdint>

namespace weft::runtime {

struct TiledAxis {
  std::int64_t extent = 1;
  std::int64_t reach = 0;
  std::int64_t granule = 1, shortest = 1;  ///< As in LocalAxis.
};

struct TiledLoop {
  std::array<TiledAxis, 2> axes{};
  std::int64_t launches_per_step = 1, steps = 1;
  std::int64_t bytes_in_use = 0, work_per_step = 0;
  std::int64_t own_cache_bytes = 0, last_cache_bytes = 0;
  int threads = 1;
};

struct TimeTileShape {
  std::array<std::int64_t, 2> blocks{1, 1};
  /// What a block loses at each end with each launch. 0 if it needs nothing from another.
  std::array<std::int64_t, 2> skew{};
  std::int64_t depth = 1;  ///< The launches that a block runs by itself.
  std::int64_t front = 1;  ///< How far the front moves at a time.
};

[[nodiscard]] TimeTileShape choose_time_tiles(const TiledLoop& loop);

}  // namespace weft::runtime

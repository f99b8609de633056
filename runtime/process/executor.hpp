#pragma once

#include <cstdint>

namespace weft::runtime {

/// Work that is split into tiles, any run of which one thread can do alone.
class TileWork {
 public:
  virtual void run(std::int64_t first, std::int64_t last) const = 0;
  /// Each thread calls these around all its runs.
  virtual void begin(int thread) const = 0;
  virtual void end(int thread) const = 0;

 protected:
  ~TileWork() = default;
};

/// Runs tiles [0, count) on `threads` threads, the caller among them, out of a pool of `pool_size`.
void run_in_parallel(const TileWork& work, std::int64_t count, int threads, int pool_size);

}  // namespace weft::runtime

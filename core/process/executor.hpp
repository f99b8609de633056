#pragma once

#include <cstdint>
#include <functional>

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

/// For library code with a tenth of a millisecond of work or more: calls `run(first, last)` on runs that cover
/// [0, count), on all of weft's threads, unless they are at work already.
void share_among_threads(std::size_t count, const std::function<void(std::size_t, std::size_t)>& run);

/// How many threads library code may use here: all of weft's, or one if they are at work already.
[[nodiscard]] int free_threads();

}  // namespace weft::runtime

#pragma once

// The workers of one calling thread. Waking a worker takes microseconds, as long as a whole kernel on data in the
// cache, so after a job each watches a little while for the next. The caller never waits for one that has not begun.

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/process/workers.hpp"

namespace weft::runtime {

class Team {
 public:
  struct Leave {
    void operator()(Team* team) const { team->release(); }
  };
  /// Workers may outlive it.
  using Pointer = std::unique_ptr<Team, Leave>;

  /// Makes a new team unless that one has this size and belongs to this process.
  static void ensure(Pointer& team, int size);

  /// Calls `job` with 0, and on each worker that arrives before that returns with its own number below `threads`.
  void run(WorkerTask job, void* context, int threads);

 private:
  explicit Team(int size);
  ~Team() = default;
  void release();
  void serve(int number);
  /// Returns whether there was a job that it had not seen.
  bool take_job(int number, std::uint32_t& seen);

  // The workers that are in the job, whether more may enter, and the job's number.
  static constexpr std::uint32_t inside = 0xFFFF, is_open = 1 << 16, next_job = 1 << 17;
  alignas(64) std::atomic<std::uint32_t> state_ = 0;
  WorkerTask job_ = nullptr;
  void* context_ = nullptr;
  std::atomic<int> threads_ = 0;

  alignas(64) std::vector<std::atomic<bool>> is_started_;  ///< By number.
  std::atomic<int> holders_ = 1;
  pid_t process_;
};

}  // namespace weft::runtime

#include "runtime/process/executor.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <weft/settings.hpp>

#include "runtime/process/lifetime.hpp"

namespace weft::runtime {
namespace {

thread_local bool is_on_a_share = false;

/// Each thread starts on a share of its own, so that repeated calls find their data in that core's cache. It then
/// helps with the others' shares, so that a worker that is slow to wake delays nobody.
class Shares {
 public:
  void reset(const TileWork& work, std::int64_t count, int threads) {
    if (static_cast<int>(shares_.size()) < threads) shares_ = std::vector<Share>(static_cast<std::size_t>(threads));
    work_ = &work;
    threads_ = threads;
    step_ = std::max<std::int64_t>(1, count / threads / claims_per_share);
    for (int thread = 0; thread < threads; ++thread) {
      Share& share = shares_[static_cast<std::size_t>(thread)];
      share.next.store(count * thread / threads, std::memory_order_relaxed);
      share.end = count * (thread + 1) / threads;
    }
  }

  void work_as(int thread) {
    const auto leave = [](bool* flag) { *flag = false; };
    const std::unique_ptr<bool, decltype(leave)> marked(&(is_on_a_share = true), leave);
    work_->begin(thread);
    for (int turn = 0; turn < threads_; ++turn) {
      Share& share = shares_[static_cast<std::size_t>((thread + turn) % threads_)];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const std::int64_t first = share.next.fetch_add(step_, std::memory_order_relaxed);
        if (first < share.end) work_->run(first, std::min(first + step_, share.end));
      }
    }
    work_->end(thread);
  }

 private:
  static constexpr std::int64_t claims_per_share = 32;
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end = 0;
  };

  std::vector<Share> shares_;
  const TileWork* work_ = nullptr;
  int threads_ = 0;
  std::int64_t step_ = 1;
};

/// An arena of weft's own keeps the application's tasks off a thread that is in the middle of an evaluation.
struct Arenas {
  std::map<int, tbb::task_arena> by_size;
  /// Lets oneTBB start more threads than there are CPUs. Of several, the lowest would hold.
  std::optional<tbb::global_control> oversubscription;
};

tbb::task_arena& arena_of(int size) {
  static thread_local std::pair<const int, tbb::task_arena>* last = nullptr;
  if (last != nullptr && last->first == size) return last->second;
  const auto held = lock(Lock::Settings);
  auto& arenas = immortal<Arenas>();
  const auto [entry, is_new] = arenas.by_size.try_emplace(size, size);
  if (is_new) {
    if (size == arenas.by_size.rbegin()->first && size > tbb::info::default_concurrency()) {
      arenas.oversubscription.emplace(tbb::global_control::max_allowed_parallelism, size);
    }
    entry->second.initialize();
    watch_for_exit();
  }
  last = &*entry;
  return last->second;
}

/// oneTBB has no workers in a forked child, and may hang there.
void run_on_new_threads(Shares& shares, int threads) {
  std::vector<std::exception_ptr> errors(static_cast<std::size_t>(threads));
  {
    const auto work_as = [&](int thread) {
      try {
        shares.work_as(thread);
      } catch (...) {
        errors[static_cast<std::size_t>(thread)] = std::current_exception();
      }
    };
    std::vector<std::jthread> workers;
    try {
      for (int thread = 1; thread < threads; ++thread) workers.emplace_back(work_as, thread);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): those that did start take every share.
    }
    work_as(0);
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

struct FunctionWork final : TileWork {
  explicit FunctionWork(const std::function<void(std::size_t, std::size_t)>& called) : function(called) {}
  void run(std::int64_t first, std::int64_t last) const override {
    function(static_cast<std::size_t>(first), static_cast<std::size_t>(last));
  }
  void begin(int /*thread*/) const override {}
  void end(int /*thread*/) const override {}

  const std::function<void(std::size_t, std::size_t)>& function;
};

}  // namespace

void share_among_threads(std::size_t count, const std::function<void(std::size_t, std::size_t)>& run) {
  const int threads = is_on_a_share || count < 2 ? 1 : num_threads();
  if (threads == 1) return run(0, count);
  run_in_parallel(FunctionWork(run), static_cast<std::int64_t>(count), threads, threads);
}

void run_in_parallel(const TileWork& work, std::int64_t count, int threads, int pool_size) {
  if (is_exiting()) return work.run(0, count);
  auto& shares = per_thread<Shares>();
  shares.reset(work, count, threads);
  if (is_forked()) return run_on_new_threads(shares, threads);
  // Isolated, because cancelling the caller's own parallel loop must not leave a result half written.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  arena_of(pool_size).execute([&] {
    tbb::parallel_for(0, threads, [&](int thread) { shares.work_as(thread); }, tbb::static_partitioner(), context);
  });
}

}  // namespace weft::runtime

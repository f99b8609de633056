#include "core/process/executor.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <new>
#include <utility>
#include <vector>

#include <weft/settings.hpp>

#include "core/process/float_mode.hpp"
#include "core/process/lifetime.hpp"
#include "core/process/team.hpp"

namespace weft::runtime {
namespace {

thread_local bool is_on_a_share = false;

/// Each thread starts on a share of its own, so that repeated calls find their data in that core's cache. It then
/// helps with the others' shares, so that a worker that is slow to wake delays nobody.
class Shares {
 public:
  void run(const TileWork& work, std::int64_t count, int threads, int pool_size) {
    divide(work, count, threads);
    Team::ensure(team_, pool_size);
    team_->run([](void* self, int thread) noexcept { static_cast<Shares*>(self)->take_part(thread); }, this, threads);
    if (has_failed_.load(std::memory_order_relaxed)) std::rethrow_exception(std::exchange(error_, nullptr));
    const Share& last = shares_[static_cast<std::size_t>(threads - 1)];
    if (last.next.load(std::memory_order_relaxed) < last.end) throw std::bad_alloc();  // No thread could begin.
  }

 private:
  static constexpr std::int64_t claims_per_share = 32;
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end = 0;
  };

  void divide(const TileWork& work, std::int64_t count, int threads) {
    if (static_cast<int>(shares_.size()) < threads) shares_ = std::vector<Share>(static_cast<std::size_t>(threads));
    work_ = &work;
    thread_count_ = threads;
    step_ = std::max<std::int64_t>(1, count / threads / claims_per_share);
    has_failed_.store(false, std::memory_order_relaxed);
    for (int thread = 0; thread < threads; ++thread) {
      Share& share = shares_[static_cast<std::size_t>(thread)];
      share.next.store(count * thread / threads, std::memory_order_relaxed);
      share.end = count * (thread + 1) / threads;
    }
  }

  void take_part(int thread) noexcept {
    const StandardFloatMode mode;
    is_on_a_share = true;
    try {
      work_as(thread, thread_count_);
    } catch (...) {
      if (!has_failed_.exchange(true)) error_ = std::current_exception();
    }
    is_on_a_share = false;
  }

  void work_as(int thread, int threads) {
    try {
      work_->begin(thread);
    } catch (const std::bad_alloc&) {
      return;  // Any one thread that can begin does every tile.
    }
    for (int turn = 0; turn < threads; ++turn) work_on(shares_[static_cast<std::size_t>((thread + turn) % threads)]);
    work_->end(thread);
  }

  void work_on(Share& share) const {
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      const std::int64_t first = share.next.fetch_add(step_, std::memory_order_relaxed);
      if (first < share.end) work_->run(first, std::min(first + step_, share.end));
    }
  }

  std::vector<Share> shares_;
  const TileWork* work_ = nullptr;
  std::int64_t step_ = 1;
  int thread_count_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr error_;  ///< The first.
  Team::Pointer team_;
};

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

int free_threads() { return is_on_a_share ? 1 : num_threads(); }

void share_among_threads(std::size_t count, const std::function<void(std::size_t, std::size_t)>& run) {
  const int threads = count < 2 ? 1 : free_threads();
  if (threads == 1) return run(0, count);
  run_in_parallel(FunctionWork(run), static_cast<std::int64_t>(count), threads, threads);
}

void run_in_parallel(const TileWork& work, std::int64_t count, int threads, int pool_size) {
  if (is_exiting()) return work.run(0, count);
  per_thread<Shares>().run(work, count, threads, pool_size);
}

}  // namespace weft::runtime

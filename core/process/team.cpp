#include "core/process/team.hpp"

#include <unistd.h>

#include <chrono>
#include <utility>

#include "core/process/lifetime.hpp"

namespace weft::runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// A forked child's workers are threads of their own, which take far longer to start.
Clock::duration patience() { return std::chrono::microseconds(is_forked() ? 1000 : 50); }

/// Whether `holds` came true in time.
template <class Condition>
bool spin_until(const Condition& holds) {
  constexpr int tries_per_look_at_the_clock = 32;
  if (holds()) return true;
  for (const auto deadline = Clock::now() + patience(); Clock::now() < deadline;) {
    for (int i = 0; i < tries_per_look_at_the_clock; ++i) {
      if (holds()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#else
      asm volatile("yield");
#endif
    }
  }
  return false;
}

}  // namespace

Team::Team(int size) : is_started_(static_cast<std::size_t>(size)), process_(getpid()) {}

void Team::ensure(Pointer& team, int size) {
  if (team == nullptr || std::cmp_not_equal(team->is_started_.size(), size) ||
      (is_forked() && team->process_ != getpid()))
    team.reset(new Team(size));
}

void Team::release() {
  if (holders_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
}

void Team::run(WorkerTask job, void* context, int threads) {
  job_ = job;
  context_ = context;
  threads_.store(threads, std::memory_order_relaxed);
  state_ += next_job | is_open;
  for (int number = 1; number < threads; ++number) {
    std::atomic<bool>& is_started = is_started_[static_cast<std::size_t>(number)];
    if (is_started || is_started.exchange(true)) continue;
    ++holders_;
    const auto serve = [](void* team, int own) noexcept { static_cast<Team*>(team)->serve(own); };
    if (start_worker(serve, this, number, static_cast<int>(is_started_.size()))) continue;
    is_started = false;
    --holders_;
    break;
  }
  job(context, 0);
  std::uint32_t state = state_ -= is_open;
  const auto is_done = [&] { return ((state = state_.load(std::memory_order_acquire)) & inside) == 0; };
  if (spin_until(is_done)) return;
  while (!is_done()) state_.wait(state);
}

bool Team::take_job(int number, std::uint32_t& seen) {
  const auto is_new = [&](std::uint32_t state) {
    return (state & is_open) != 0 && (state & ~inside) != seen && number < threads_.load(std::memory_order_relaxed);
  };
  if (!is_new(state_)) return false;
  if (const std::uint32_t entered = state_++; is_new(entered)) {
    seen = entered & ~inside;
    job_(context_, number);
  }
  if ((--state_ & (inside | is_open)) == 0) state_.notify_one();
  return true;
}

void Team::serve(int number) {
  std::uint32_t seen = 0;
  for (bool stays = true; stays;) {
    while (spin_until([&] { return take_job(number, seen); })) {
    }
    // The caller opens a job and then looks at the flag, so one of the two sees what the other did.
    std::atomic<bool>& is_started = is_started_[static_cast<std::size_t>(number)];
    is_started = false;
    const std::uint32_t state = state_;
    stays = (state & is_open) != 0 && (state & ~inside) != seen && number < threads_ && !is_started.exchange(true);
  }
  release();
}

}  // namespace weft::runtime

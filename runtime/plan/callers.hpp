#pragma once

// Which threads are in the middle of a call. Any of them may be running a precompiled kernel of a library that another
// thread is about to unload.

#include <atomic>
#include <cstdint>

namespace weft::runtime {

/// One for each thread that evaluates.
class Caller {
 public:
  Caller();
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller();

  /// Spans a call, from before it looks at `epoch`. `known_epoch` is that of the plans which the thread holds.
  class Busy {
   public:
    Busy(Caller& caller, std::uint64_t known_epoch) : caller_(caller) {
      caller_.since_.store(known_epoch, std::memory_order_release);
      std::atomic_signal_fence(std::memory_order_seq_cst);  // The thread that waits pays for the real fence.
    }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { caller_.become_idle(); }

   private:
    Caller& caller_;
  };

  void become_idle() { since_.store(UINT64_MAX, std::memory_order_release); }
  [[nodiscard]] bool is_busy_since_before(std::uint64_t when) const {
    return since_.load(std::memory_order_acquire) < when;
  }

 private:
  std::atomic<std::uint64_t> since_ = UINT64_MAX;
};

/// Has every thread drop the plans that it holds, and waits for the calls that may still use them. The caller holds no
/// lock of weft's. During exit, which unmaps no library, it does not wait.
void withdraw_plans() noexcept;

}  // namespace weft::runtime

#pragma once

// State that stays usable after fork, while threads end, and during exit. Nothing here has a static destructor: a
// user's static object may evaluate in its own.

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace weft::runtime {

/// The process-wide locks. A thread that holds one takes only later ones. Nor should it call dlopen or dlsym: a
/// plug-in's constructors hold the loader's lock, and may evaluate.
enum class Lock : std::uint8_t {
  Transforms,
  TapeWrites,
  Limits,
  Tape,
  Recording,
  Compiler,
  Plans,
  Precompiled,
  Profile,
  Code,
  Settings,
  Layouts,
  Pool,
  Devices,
  Sites,
  Callers,
  Functions,
  Calls,
  Blas,
  Count
};

/// Every one of them is held across fork, so a child never inherits one that another thread had locked.
[[nodiscard]] std::unique_lock<std::mutex> lock(Lock which);

/// Whether this process is a fork of one that had loaded weft. It has none of the parent's threads.
[[nodiscard]] bool is_forked();

/// Whether exit has begun. LLVM's and oneTBB's static objects may be gone by then. Exit first waits for a thread
/// that holds Lock::Compiler or Lock::Code, so under either the answer holds until it is released.
[[nodiscard]] bool is_exiting();
/// Call after the first use of a library with static objects, so that is_exiting holds before they are destroyed.
void watch_for_exit();

/// Has `hook` called once as exit begins, while the compiler still works. A forked child does not call its parent's.
/// There is room for one.
void before_exit(void (*hook)());

/// One object for the process, made at first use and never destroyed. Threads that race may each make one, and all but
/// one are dropped: the guard of a static variable is a lock, which a forked child could inherit held.
template <class T>
T& immortal() {
  static constinit std::atomic<T*> shared = nullptr;
  T* object = shared.load(std::memory_order_acquire);
  if (object == nullptr) [[unlikely]] {
    auto made = std::make_unique<T>();
    if (shared.compare_exchange_strong(object, made.get(), std::memory_order_acq_rel)) object = made.release();
  }
  return *object;
}

/// Calls `cleanup` when this thread ends. The thread that calls exit does not end.
void at_thread_end(void (*cleanup)());

/// One object for each thread. Unlike a thread_local object, it is made again if a late destructor needs it.
template <class T>
T& per_thread() {
  static thread_local T* object = nullptr;
  const auto make = []() __attribute__((noinline, cold)) {
    object = new T();
    at_thread_end([] {
      const T* const ending = object;
      object = nullptr;
      delete ending;
    });
  };
  if (object == nullptr) [[unlikely]] {
    make();
  }
  return *object;
}

}  // namespace weft::runtime

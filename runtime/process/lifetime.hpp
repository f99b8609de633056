#pragma once

// State that stays usable after fork, while threads end, and during exit. Nothing here has a static destructor: a
// user's static object may evaluate in its own.

#include <cstdint>
#include <mutex>

namespace weft::runtime {

/// The process-wide locks. A thread that holds one takes only later ones.
enum class Lock : std::uint8_t {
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
  Count
};

/// Every one of them is held across fork, so a child never inherits one that another thread had locked.
[[nodiscard]] std::unique_lock<std::mutex> lock(Lock which);

/// Whether this process is a fork of one that had loaded weft. It has none of the parent's threads.
[[nodiscard]] bool is_forked();

/// Whether exit has begun. LLVM's and oneTBB's static objects may be gone by then.
[[nodiscard]] bool is_exiting();
/// Call after the first use of a library with static objects, so that is_exiting holds before they are destroyed.
void watch_for_exit();

/// Has `hook` called once as exit begins, while the compiler still works. A forked child does not call its parent's.
/// There is room for one.
void before_exit(void (*hook)());

/// One object for the process, made at first use and never destroyed.
template <class T>
T& immortal() {
  static T* const object = new T();
  return *object;
}

/// Calls `cleanup` when this thread ends. The thread that calls exit does not end.
void at_thread_end(void (*cleanup)());

/// One object for each thread. Unlike a thread_local object, it is made again if a late destructor needs it.
template <class T>
T& per_thread() {
  static thread_local T* object = nullptr;
  if (object == nullptr) [[unlikely]] {
    object = new T();
    at_thread_end([] {
      const T* const ending = object;
      object = nullptr;
      delete ending;
    });
  }
  return *object;
}

}  // namespace weft::runtime

#include "core/process/lifetime.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <new>
#include <ranges>
#include <thread>
#include <vector>

namespace weft::runtime {
namespace {

constinit std::array<std::mutex, static_cast<std::size_t>(Lock::Count)> locks;
constinit std::atomic<bool> forked = false;
constinit std::atomic<bool> exiting = false;

constinit std::atomic<void (*)()> exit_hook = nullptr;

void run_exit_hook() {
  if (const auto hook = exit_hook.exchange([] {})) hook();
}

void lock_all() {
  for (std::mutex& mutex : locks) mutex.lock();
}

void unlock_all() {
  for (std::mutex& mutex : std::views::reverse(locks)) mutex.unlock();
}

/// Lets another thread finish with LLVM before its static objects go. The wait has an end, because this very thread may
/// hold the lock, if a signal handler called exit.
void begin_exit() {
  using namespace std::chrono_literals;
  if (exiting.exchange(true)) return;
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  for (const Lock which : {Lock::Compiler, Lock::Code}) {
    std::unique_lock held(locks[static_cast<std::size_t>(which)], std::defer_lock);
    while (!held.try_lock() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
  }
}

/// exit destroys the calling thread's thread_local objects before any static one, whenever that was made.
struct MainThreadWatch {
  ~MainThreadWatch() {
    if (gettid() != getpid()) return;
    run_exit_hook();
    begin_exit();
  }
};

[[maybe_unused]] const bool is_watching = [] {
  static thread_local const MainThreadWatch watch;
  pthread_atfork(lock_all, unlock_all, [] {
    forked = true;
    if (exit_hook != nullptr) exit_hook = [] {};
    unlock_all();
  });
  return true;
}();

using Cleanups = std::vector<void (*)()>;

void run_cleanups(void* list) {
  const std::unique_ptr<Cleanups> cleanups(static_cast<Cleanups*>(list));
  for (const auto cleanup : std::views::reverse(*cleanups)) cleanup();
}

}  // namespace

std::unique_lock<std::mutex> lock(Lock which) { return std::unique_lock(locks[static_cast<std::size_t>(which)]); }

bool is_forked() { return forked.load(std::memory_order_relaxed); }

bool is_exiting() { return exiting.load(std::memory_order_relaxed); }

void watch_for_exit() {
  std::atexit([] {
    begin_exit();
    run_exit_hook();
  });
}

void before_exit(void (*hook)()) {
  void (*none)() = nullptr;
  if (exit_hook.compare_exchange_strong(none, hook)) watch_for_exit();
}

void at_thread_end(void (*cleanup)()) try {
  // The key's destructor runs again if a cleanup, or another library's, registers more.
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, run_cleanups);
    return created;
  }();
  auto* cleanups = static_cast<Cleanups*>(pthread_getspecific(key));
  if (cleanups == nullptr) {
    auto first = std::make_unique<Cleanups>();
    if (pthread_setspecific(key, first.get()) != 0) throw std::bad_alloc();
    cleanups = first.release();
  }
  cleanups->push_back(cleanup);
} catch (const std::bad_alloc&) {
  cleanup();  // Or it never would be.
  throw;
}

}  // namespace weft::runtime

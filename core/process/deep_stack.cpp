#include "core/process/deep_stack.hpp"

#include <pthread.h>

#include <cstddef>
#include <cstdint>
#include <exception>

namespace weft::runtime {
namespace {

/// A worker of oneTBB's has 4 MiB.
constexpr std::size_t least_room = std::size_t{3} << 20;
constexpr std::size_t new_stack_bytes = std::size_t{8} << 20;

struct Stack {
  void* lowest = nullptr;
  std::size_t bytes = 0;
};

Stack stack_of_this_thread() {
  Stack stack;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &stack.lowest, &stack.bytes);
    pthread_attr_destroy(&attributes);
  }
  return stack;
}

bool has_room() {
  static thread_local const Stack stack = stack_of_this_thread();
  const std::size_t room =
      reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<std::uintptr_t>(stack.lowest);
  return room >= least_room && room <= stack.bytes;
}

struct Job {
  static void* run(void* self) {
    Job& job = *static_cast<Job*>(self);
    try {
      job.work();
    } catch (...) {
      job.error = std::current_exception();
    }
    return nullptr;
  }

  const std::function<void()>& work;
  std::exception_ptr error{};
};

/// False if no thread can be started.
bool run_on_new_thread(Job& job) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, new_stack_bytes);
  pthread_t thread{};
  const bool has_started = pthread_create(&thread, &attributes, Job::run, &job) == 0;
  pthread_attr_destroy(&attributes);
  if (has_started) pthread_join(thread, nullptr);
  return has_started;
}

}  // namespace

void run_on_deep_stack(const std::function<void()>& work) {
  Job job{work};
  if (has_room() || !run_on_new_thread(job)) return work();
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace weft::runtime

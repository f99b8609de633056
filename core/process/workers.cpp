// The only file that uses oneTBB. It is built without ThreadSanitizer: see cmake/libraries.cmake.

#include "core/process/workers.hpp"

#include <algorithm>
#include <exception>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include "core/process/headroom.hpp"
#include "core/process/lifetime.hpp"

namespace weft::runtime {
namespace {

/// An arena of weft's own has the number of threads that weft was given, whatever arena its caller is in. Needs
/// Lock::Settings.
class Arenas {
 public:
  [[nodiscard]] bool has(int size) const { return by_size_.contains(size); }

  tbb::task_arena& of_size(int size, int cpus) {
    // Of several limits the lowest holds, so one that the application has raised must not be undercut.
    constexpr auto parallelism = tbb::global_control::max_allowed_parallelism;
    if (size > cpus && size > largest_ && std::cmp_greater(size, tbb::global_control::active_value(parallelism)))
      oversubscription_.emplace(parallelism, size);
    largest_ = std::max(largest_, size);
    return by_size_.try_emplace(size, size).first->second;
  }

 private:
  std::map<int, tbb::task_arena> by_size_;
  int largest_ = 0;
  std::optional<tbb::global_control> oversubscription_;  ///< Lets oneTBB start more threads than there are CPUs.
};

/// oneTBB ends the process if one worker cannot start another.
bool can_start_workers(int size) {
  constexpr std::size_t bytes_per_worker = std::size_t{8} << 20;  // Its stack, and oneTBB's own allocator.
  const auto held = lock(Lock::Settings);
  return immortal<Arenas>().has(size) || has_headroom(static_cast<std::size_t>(size) * bytes_per_worker, size - 1);
}

/// Null while memory is too short.
tbb::task_arena* arena_of(int size) {
  static thread_local tbb::task_arena* last = nullptr;
  static thread_local int last_size = 0;
  if (last_size == size) return last;
  if (!can_start_workers(size)) return nullptr;
  // Starting oneTBB calls dlopen, so that is done with no lock held.
  const int cpus = tbb::info::default_concurrency();
  auto held = lock(Lock::Settings);
  tbb::task_arena& arena = immortal<Arenas>().of_size(size, cpus);
  held.unlock();
  if (!arena.is_active()) {
    arena.initialize();
    watch_for_exit();
  }
  last = &arena;
  last_size = size;
  return last;
}

}  // namespace

bool start_worker(WorkerTask task, void* context, int number, int pool_size) noexcept try {
  // oneTBB has no workers in a forked child, and may hang there.
  tbb::task_arena* const arena = is_forked() ? nullptr : arena_of(pool_size);
  if (arena == nullptr) {
    std::thread(task, context, number).detach();
    return true;
  }
  // For a task that is enqueued, oneTBB would start a worker even past the application's limit.
  if (std::cmp_greater_equal(number, tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)))
    return false;
  arena->enqueue([=] { task(context, number); });
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace weft::runtime

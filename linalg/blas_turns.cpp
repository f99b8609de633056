#include "linalg/blas_turns.hpp"

#include <pthread.h>
#include <semaphore.h>

#include <mutex>

#include "core/process/deep_stack.hpp"
#include "core/process/executor.hpp"
#include "core/process/lifetime.hpp"

// Null with another LAPACK, which then keeps its own setting.
extern "C" [[gnu::weak]] int openblas_get_num_threads();
extern "C" [[gnu::weak]] void openblas_set_num_threads(int count);

namespace weft::linalg {
namespace {

/// Debian's OpenBLAS has buffers for that many callers beside its own threads, and corrupts the heap past them.
constexpr unsigned most_turns = 64;

sem_t free_turns;
constinit std::mutex queue;  ///< Held by whoever waits for a turn, so that none overtakes a fork.

void wait_for_turn() {
  while (sem_wait(&free_turns) != 0) continue;  // A signal interrupted it.
}

// OpenBLAS ends its threads before a fork, even under a running routine. So a fork first takes every turn. This handler
// is registered after OpenBLAS's and the runtime's, and so runs before them.
[[maybe_unused]] const bool is_watching = [] {
  sem_init(&free_turns, 0, most_turns);
  const auto take_all = [] {
    queue.lock();
    for (unsigned turn = 0; turn < most_turns; ++turn) wait_for_turn();
  };
  const auto free_all = [] {
    for (unsigned turn = 0; turn < most_turns; ++turn) sem_post(&free_turns);
    queue.unlock();
  };
  return pthread_atfork(take_all, free_all, free_all) == 0;
}();

// OpenBLAS has one count of threads, which must not change under a routine. So turns that overlap share the first's.
int running_turns = 0;
int count_before = 0;
/// A thread that shares out a copy may be handed another body meanwhile.
thread_local int own_turns = 0;

class Turn {
 public:
  explicit Turn(int threads) {
    if (own_turns++ == 0) {
      const std::lock_guard in_line(queue);
      wait_for_turn();
    }
    const auto held = runtime::lock(runtime::Lock::Blas);
    if (running_turns++ > 0 || openblas_set_num_threads == nullptr) return;
    count_before = openblas_get_num_threads();
    openblas_set_num_threads(threads);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const auto held = runtime::lock(runtime::Lock::Blas);
    if (--running_turns == 0 && openblas_set_num_threads != nullptr) openblas_set_num_threads(count_before);
    if (--own_turns == 0) sem_post(&free_turns);
  }
};

}  // namespace

void run_in_turn(void (*body)(CallInputs, CallResults), CallInputs inputs, CallResults results) {
  const auto work = [=, threads = runtime::free_threads()] {
    const Turn turn(threads);
    body(inputs, results);
  };
  // OpenBLAS's threaded LU takes over a megabyte of it.
  runtime::run_on_deep_stack(std::ref(work));
}

}  // namespace weft::linalg

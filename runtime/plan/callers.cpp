#include "runtime/plan/callers.hpp"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include "core/process/lifetime.hpp"
#include "core/process/settings.hpp"

namespace weft::runtime {
namespace {

using namespace std::chrono_literals;

/// Needs Lock::Callers.
std::vector<Caller*>& callers() { return immortal<std::vector<Caller*>>(); }

[[maybe_unused]] const bool is_watching_forks = [] {
  callers();  // Made now, since neither a fork nor an unloading can bear a failed allocation.
  // The threads that were busy are not in the child.
  pthread_atfork(nullptr, nullptr, [] {
    for (Caller* caller : callers()) caller->become_idle();
  });
  return true;
}();

/// Afterwards, every thread either shows as busy or will see the new epoch.
void fence_all_threads() {
  const auto succeeds = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
  if (succeeds(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && succeeds(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
  std::this_thread::sleep_for(1ms);  // A sandbox may refuse. No core holds a store back for this long.
}

bool is_any_busy_since_before(std::uint64_t when) {
  const auto held = lock(Lock::Callers);
  return std::ranges::any_of(callers(), [when](const Caller* caller) { return caller->is_busy_since_before(when); });
}

}  // namespace

Caller::Caller() {
  const auto held = lock(Lock::Callers);
  callers().push_back(this);
}

Caller::~Caller() {
  const auto held = lock(Lock::Callers);
  std::erase(callers(), this);
}

void withdraw_plans() noexcept {
  const std::uint64_t now = ++epoch;
  if (is_exiting()) return;
  fence_all_threads();
  while (is_any_busy_since_before(now)) std::this_thread::sleep_for(100us);
}

}  // namespace weft::runtime

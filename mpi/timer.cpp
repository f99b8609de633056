#include "mpi/timer.hpp"

#include <unistd.h>

#include <array>
#include <new>
#include <utility>

#include "core/process/lifetime.hpp"
#include "runtime/profile/session.hpp"

namespace weft::mpi {

void Timer::start_statement(detail::Site site) {
  site_ = site;
  if (const std::uint64_t now = runtime::epoch.load(); now != epoch_) {
    logs_.clear();  // They are then free to be taken again.
    logs_ = profile::Session::logs_for_this_thread(runtime::current_settings());
    epoch_ = now;
  }
}

void Timer::start() noexcept {
  if (!logs_.empty()) start_ = profile::now();
}

void Timer::stop(Activity activity, std::int64_t bytes) noexcept try {
  if (logs_.empty()) return;
  constexpr std::array names = {"sending to other processes", "waiting for other processes",
                                "receiving from other processes"};
  const profile::Timing timing{.start = start_, .end = profile::now()};
  profile::Description description;
  description.plan_id = UINT64_MAX - static_cast<std::uint64_t>(activity);
  description.expression = names[static_cast<std::size_t>(activity)];
  description.origin = Origin::mpi;
  description.is_waiting = activity == Activity::Waiting;
  description.kernels = {{.bytes = static_cast<double>(bytes)}};
  for (const std::shared_ptr<profile::Log>& log : logs_) {
    const std::lock_guard writing(log->mutex);
    log->add_call(log->add_probe(0, site_, description), {&timing, 1}, {}, gettid());
  }
  start();
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): messages are under way, and must be finished.
}

}  // namespace weft::mpi

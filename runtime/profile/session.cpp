#include "runtime/profile/session.hpp"

#include <algorithm>

#include "core/process/lifetime.hpp"
#include "runtime/profile/analysis.hpp"

namespace weft::profile {
namespace {

using runtime::Lock;

/// Needs Lock::Profile.
struct Running {
  std::vector<Session*> sessions;
  std::atomic<Session*> from_settings = nullptr;  ///< That of WEFT_PROFILE, which never ends.
  std::atomic<bool> is_finished = false;
};

}  // namespace

void finish_session_of_settings() {
  auto& running = runtime::immortal<Running>();
  if (running.from_settings != nullptr && !running.is_finished.exchange(true)) write_at_exit(*running.from_settings);
}

Session::Session() : Session(lock(Lock::Profile)) {}

Session::Session(const std::unique_lock<std::mutex>& /*held*/) {
  runtime::immortal<Running>().sessions.push_back(this);
  ++runtime::epoch;
}

Session::~Session() {
  const auto held = lock(Lock::Profile);
  std::erase(runtime::immortal<Running>().sessions, this);
  ++runtime::epoch;
}

std::vector<std::shared_ptr<Log>> Session::logs_for_this_thread(const runtime::Settings& settings) {
  std::vector<std::shared_ptr<Log>> logs;
  const auto held = lock(Lock::Profile);
  auto& running = runtime::immortal<Running>();
  if (!settings.profile.empty() && running.from_settings == nullptr) {
    running.from_settings = new Session(held);
    runtime::before_exit([] {
      // A job writes its trace as MPI ends, which it may not do at all after a failure.
      if (job.write_trace == nullptr || !runtime::current_settings().profile.ends_with(".json"))
        finish_session_of_settings();
    });
  }
  for (Session* session : running.sessions) {
    if (session == running.from_settings && settings.profile.empty()) continue;
    // A log that no thread holds is used again, so that threads that come and go take no more memory.
    const auto idle = std::ranges::find(session->logs_, 1, &std::shared_ptr<Log>::use_count);
    logs.push_back(idle != session->logs_.end() ? *idle : session->logs_.emplace_back(std::make_shared<Log>()));
  }
  return logs;
}

Snapshot Session::snapshot(Detail detail) const {
  Analysis analysis(start_);
  {
    const auto held = lock(Lock::Profile);
    for (const std::shared_ptr<Log>& log : logs_) {
      // After a fork, a log may be locked by a thread that is not there.
      const auto reading =
          runtime::is_forked() ? std::unique_lock(log->mutex, std::try_to_lock) : std::unique_lock(log->mutex);
      if (reading.owns_lock()) analysis.add(*log, detail == Detail::Spans);
    }
  }
  return std::move(analysis).finish(detail == Detail::Listings);
}

}  // namespace weft::profile

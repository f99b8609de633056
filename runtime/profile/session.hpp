#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "core/process/settings.hpp"
#include "runtime/profile/log.hpp"

namespace weft::profile {

/// In nanoseconds.
inline std::int64_t now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

/// One profile, from its start to its end, with a log for each thread that evaluates meanwhile.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  enum class Detail : std::uint8_t { Report, Spans, Listings };
  [[nodiscard]] Snapshot snapshot(Detail detail) const;

  /// A log of each running session for the calling thread, which writes to them for as long as it holds them. Starts
  /// the session of WEFT_PROFILE if that is due.
  [[nodiscard]] static std::vector<std::shared_ptr<Log>> logs_for_this_thread(const runtime::Settings& settings);

 private:
  /// For a caller that holds Lock::Profile.
  explicit Session(const std::unique_lock<std::mutex>& held);

  std::int64_t start_ = now();
  std::vector<std::shared_ptr<Log>> logs_;  ///< Needs Lock::Profile.
};

/// Writes what the setting asks for, at exit. If it cannot, it says so and prints the report instead.
void write_at_exit(const Session& session);
/// Does that now, for the session of WEFT_PROFILE, unless there is none or it has been done.
void finish_session_of_settings();

/// What weft::mpi sets in a job of several processes.
struct Job {
  std::atomic<void (*)(Snapshot& own, std::string_view path)> write_trace = nullptr;
  std::atomic<bool> is_first = true;  ///< The others print no report and write no page at exit.
};
extern constinit Job job;

}  // namespace weft::profile

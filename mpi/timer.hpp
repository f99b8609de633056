#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <weft/detail/argument.hpp>

namespace weft::profile {
class Log;
}

namespace weft::mpi {

/// Gives the running profilers a row for each thing that a line does with other processes.
class Timer {
 public:
  enum class Activity : std::uint8_t { Sending, Waiting, Receiving };

  void start_statement(detail::Site site);
  void start() noexcept;
  /// Counts the time since the last start or stop.
  void stop(Activity activity, std::int64_t bytes) noexcept;

 private:
  std::uint64_t epoch_ = 0;
  std::vector<std::shared_ptr<profile::Log>> logs_;
  detail::Site site_;
  std::int64_t start_ = 0;
};

}  // namespace weft::mpi

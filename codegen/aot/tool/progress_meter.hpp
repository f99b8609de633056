#pragma once

#include <chrono>
#include <cstddef>

namespace weft::tool {

/// Progress on standard error, once a job has taken a second. A terminal gets one line that is redrawn and at last
/// erased. A log gets a new line every few seconds.
class ProgressMeter {
 public:
  explicit ProgressMeter(bool is_quiet);
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter();

  void operator()(std::size_t done, std::size_t total);

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point next_report_;
  bool redraws_;
  bool has_drawn_ = false;
};

}  // namespace weft::tool

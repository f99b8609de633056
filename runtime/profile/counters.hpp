#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace weft::profile {

/// Cycles, instructions and cache misses, in user code.
using Counts = std::array<std::uint64_t, 3>;

/// The calling thread's hardware counters, through perf_event_open.
class CounterGroup {
 public:
  CounterGroup();
  /// Of other events, as perf_event_attr names them.
  CounterGroup(std::uint32_t type, const Counts& events);
  CounterGroup(const CounterGroup&) = delete;
  CounterGroup& operator=(const CounterGroup&) = delete;
  ~CounterGroup();

  /// Why they cannot be read, or nothing.
  [[nodiscard]] std::string why_missing() const;
  /// Zeros if they cannot be read.
  [[nodiscard]] Counts read() const;

 private:
  std::array<int, 3> descriptors_{-1, -1, -1};
  int error_ = 0;
};

}  // namespace weft::profile

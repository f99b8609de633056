#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/plan/plan.hpp"
#include "runtime/profile/session.hpp"

namespace weft::profile {

/// Times one thread's calls, and adds them to its logs. A call goes: start, perhaps describe, the plan's run with this
/// as its observer, and finish.
class Meter final : public runtime::LaunchObserver {
 public:
  /// Null if no session is running.
  [[nodiscard]] static std::unique_ptr<Meter> for_this_thread(const runtime::Settings& settings);
  explicit Meter(std::vector<std::shared_ptr<Log>> logs);

  void start() {
    timings_.clear();
    spans_.clear();
    lookup_nanoseconds_ = 0;
    start_ = now();
  }
  /// The time since `from` went into compiling or loading the plan.
  void count_as_build(std::int64_t from);
  /// The time so far went into finding a plan for shapes that were not among the recent ones.
  void count_as_lookup() { lookup_nanoseconds_ = now() - start_; }

  /// Whether the logs know all that they want about this line's calls with these shapes.
  [[nodiscard]] bool knows(std::uint64_t number, detail::Site site);
  /// Tells them. It is not counted in the call's time. `call` is null for a Function, and `number` 0 for shapes that
  /// will not be recognised.
  void describe(std::uint64_t number, detail::Site site, const runtime::FlatCall* call, const graph::Graph& exact,
                std::span<const std::uint64_t> arguments, const runtime::BoundPlan& bound, Device device,
                std::int64_t since);

  void finish();

  void before_launch(const runtime::Launch& launch, std::int64_t work, int threads) override;
  void before_share(int thread) override;
  void after_share(int thread) override;
  void after_stopping_early() override { timings_.back().has_stopped_early = true; }

 private:
  /// One thread's part in the current launch.
  struct alignas(64) Share {
    Span span;
    Counts counts{};
  };

  void collect_shares();

  std::vector<std::shared_ptr<Log>> logs_;
  std::vector<const Log::Probe*> probes_;
  std::int32_t thread_;
  bool has_counters_;
  std::int64_t start_ = 0;
  std::int64_t lookup_nanoseconds_ = 0;
  std::vector<Timing> timings_;  ///< By kernel.
  std::vector<Span> spans_;
  std::vector<Share> shares_;
  bool is_counting_ = false;
};

}  // namespace weft::profile

#include "runtime/profile/meter.hpp"

#include <unistd.h>

#include <algorithm>
#include <new>
#include <optional>
#include <utility>

#include "core/process/lifetime.hpp"

namespace weft::profile {
namespace {

/// Reading the counters takes two system calls on each thread, which only a launch of this much work can hide.
constexpr std::int64_t least_counted_work = 500'000;

std::int32_t this_thread() {
  static thread_local std::int32_t id = 0;
  if (id == 0 || runtime::is_forked()) id = gettid();
  return id;
}

}  // namespace

std::unique_ptr<Meter> Meter::for_this_thread(const runtime::Settings& settings) {
  std::vector<std::shared_ptr<Log>> logs = Session::logs_for_this_thread(settings);
  return logs.empty() ? nullptr : std::make_unique<Meter>(std::move(logs));
}

// After a fork, a thread's counters still count the parent's thread.
Meter::Meter(std::vector<std::shared_ptr<Log>> logs)
    : logs_(std::move(logs)),
      probes_(logs_.size()),
      thread_(this_thread()),
      has_counters_(!runtime::is_forked() && runtime::per_thread<CounterGroup>().why_missing().empty()) {}

void Meter::count_as_build(std::int64_t from) {
  start_ = now();
  spans_.push_back({Span::Kind::Compile, thread_, 0, from, start_ - from});
}

bool Meter::knows(std::uint64_t number, detail::Site site) {
  // Only this thread writes the logs, so it can read them without their locks.
  for (std::size_t i = 0; i < logs_.size(); ++i) {
    probes_[i] = logs_[i]->find(number, site);
    if (probes_[i] == nullptr || logs_[i]->wants_formulas(*probes_[i])) return false;
  }
  return true;
}

void Meter::describe(std::uint64_t number, detail::Site site, const runtime::FlatCall* call, const graph::Graph& exact,
                     std::span<const std::uint64_t> arguments, const runtime::BoundPlan& bound, Device device,
                     std::int64_t since) {
  Description description = profile::describe(exact, arguments, bound);
  description.device = device;
  description.symptoms.widens_float = call != nullptr && call->widens_float();
  std::optional<std::vector<Fingerprint>> formulas;
  for (std::size_t i = 0; i < logs_.size(); ++i) {
    Log& log = *logs_[i];
    const std::lock_guard writing(log.mutex);
    probes_[i] = &log.add_probe(number, site, description);
    if (call == nullptr || !log.wants_formulas(*probes_[i])) continue;
    if (!formulas) formulas = fingerprints_of(*call, exact);
    log.add_formulas(*formulas, site);
  }
  start_ += now() - since;
}

void Meter::before_launch(const runtime::Launch& launch, std::int64_t work, int threads) {
  collect_shares();
  if (std::cmp_equal(launch.kernel, timings_.size())) {
    if (!timings_.empty()) start_ = timings_.back().end = now();
    timings_.push_back({.start = start_});
  }
  timings_.back().threads = std::max(timings_.back().threads, threads);
  is_counting_ = has_counters_ && work >= least_counted_work;
  if (threads > 1 || is_counting_) shares_.resize(static_cast<std::size_t>(threads));
}

void Meter::before_share(int thread) {
  if (shares_.empty()) return;
  Share& share = shares_[static_cast<std::size_t>(thread)];
  share.span = {Span::Kind::Share, this_thread(), static_cast<std::int32_t>(timings_.size()) - 1, now()};
  if (is_counting_) share.counts = runtime::per_thread<CounterGroup>().read();
}

void Meter::after_share(int thread) {
  if (shares_.empty()) return;
  Share& share = shares_[static_cast<std::size_t>(thread)];
  if (is_counting_)
    std::ranges::transform(runtime::per_thread<CounterGroup>().read(), share.counts, share.counts.begin(),
                           std::minus());
  share.span.duration = now() - share.span.start;
}

void Meter::collect_shares() {
  // Shares with no timing are left from a call that threw.
  for (const Share& share : timings_.empty() ? std::span<Share>() : shares_) {
    if (share.span.thread != thread_ && share.span.thread != 0) spans_.push_back(share.span);
    std::ranges::transform(timings_.back().counts, share.counts, timings_.back().counts.begin(), std::plus());
  }
  shares_.clear();
}

void Meter::finish() try {
  const std::int64_t end = now();
  if (!shares_.empty()) collect_shares();
  if (timings_.empty()) timings_.push_back({.start = start_});  // The interpreter has no launches.
  timings_.back().end = end;
  for (std::size_t i = 0; i < logs_.size(); ++i) {
    const std::lock_guard writing(logs_[i]->mutex);
    logs_[i]->add_call(*probes_[i], timings_, spans_, thread_);
    if (lookup_nanoseconds_ > 0) logs_[i]->add_lookup(*probes_[i], lookup_nanoseconds_);
  }
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the targets are written, so the call has succeeded.
}

}  // namespace weft::profile

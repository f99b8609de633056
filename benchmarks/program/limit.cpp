#include "benchmarks/program/limit.hpp"

#include <algorithm>

#include <weft/weft.hpp>

#include "benchmarks/program/measure.hpp"

namespace bench {
namespace {

using Level = weft::MachineLimits::Level;

double memory_seconds(const Level& level, std::int64_t bytes) {
  return 1e-9 * static_cast<double>(bytes) / level.threaded_gigabytes_per_second;
}

/// The first level that holds the data. A call that beats that level was partly served by the one before.
const Level& level_of(const weft::MachineLimits& limits, std::int64_t bytes, double measured_seconds) {
  auto level = std::ranges::find_if(limits.levels, [&](const Level& of) {
    return of.bytes == 0 || bytes <= of.bytes * (of.name == "L3" ? 1 : limits.threads);
  });
  if (level != limits.levels.begin() && memory_seconds(*level, bytes) > 1.15 * measured_seconds) --level;
  return *level;
}

/// Where arithmetic bounds a kernel, its share also counts the operations that are not flops.
double arithmetic_seconds(const weft::ProfileRow& row, const weft::MachineLimits& limits, bool is_double) {
  const double for_flops = 1e-9 * row.flops * (is_double ? 2 : 1) / limits.threaded_gigaflops;
  if (row.bottleneck != weft::Bottleneck::arithmetic) return for_flops;
  return std::max(for_flops, row.share_of_limit * row.median_seconds * row.threads / limits.threads);
}

weft::Report profile(const Call& call) {
  const weft::Profiler profiler;
  seconds_of(call, 3);
  return profiler.report();
}

}  // namespace

double copy_bytes_per_second(weft::Device device) {
  static const double rate = [device] {
    const weft::SpecOf block = weft::spec<std::uint8_t>(std::int64_t{1} << 29, device);
    const weft::View from = zeros(block);
    const weft::View to = zeros(block);
    return 2 * static_cast<double>(block.nbytes()) / median_seconds([&] { to.view() = from; }, 0.7);
  }();
  return rate;
}

Limit limit_of(const Call& call, double measured_seconds, std::int64_t bytes, bool is_double) {
  const weft::Report report = profile(call);
  Limit limit{.bound = "arithmetic"};
  for (const weft::ProfileRow& row : report.rows) {
    limit.flops += row.flops;
    limit.seconds += arithmetic_seconds(row, report.limits, is_double);
  }
  const auto raise = [&](double seconds, const std::string& bound) {
    if (seconds > limit.seconds) limit = {limit.flops, seconds, bound};
  };
  const Level& level = level_of(report.limits, bytes, measured_seconds);
  raise(memory_seconds(level, bytes), level.name);
  raise(report.limits.call_seconds, "call overhead");
  return limit;
}

}  // namespace bench

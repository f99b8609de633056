#include "runtime/profile/analysis.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/process/bytes.hpp"
#include "core/process/lifetime.hpp"
#include "runtime/plan/compiler.hpp"
#include "runtime/profile/gpu_limits.hpp"
#include "runtime/profile/session.hpp"

namespace weft::profile {
namespace {

/// Each listing is compiled anew.
constexpr std::size_t most_listings = 40;

/// A limit on some threads, from those on one and on all, in units a second.
double limit_on(int threads, double on_one, double on_all) { return 1e9 * std::min(on_one * threads, on_all); }

/// The bottleneck is the limit that the kernel would meet first, and the share is that time over the measured one.
void set_against(const MachineLimits& limits, double operations, double lookup_seconds, ProfileRow& row) {
  const auto memory_seconds = [&](const MachineLimits::Level& level) {
    return row.bytes / limit_on(row.threads, level.gigabytes_per_second, level.threaded_gigabytes_per_second);
  };
  auto level = std::ranges::find_if(limits.levels, [&](const MachineLimits::Level& of) {
    const int copies = of.name == "L3" ? 1 : std::min(row.threads, limits.threads);
    return of.bytes == 0 || row.bytes <= static_cast<double>(of.bytes * copies);
  });
  // Data that only just overflows a cache is partly served by it, which shows as a rate above the next level's limit.
  constexpr double tolerance = 1.15;
  if (level != limits.levels.begin() && memory_seconds(*level) > tolerance * row.median_seconds) --level;
  row.memory_level = level->name;

  // Two limits apply, since a CPU has fewer units that multiply floats than units for simple operations.
  const double arithmetic_seconds =
      std::max(operations / limit_on(row.threads, limits.gigaops, limits.threaded_gigaops),
               row.flops / limit_on(row.threads, limits.gigaflops, limits.threaded_gigaflops));
  const double overhead_seconds = row.kernel == 0 ? std::max(limits.call_seconds, lookup_seconds) : 0;
  const double seconds[] = {memory_seconds(*level), arithmetic_seconds, overhead_seconds};
  const double* const longest = std::ranges::max_element(seconds);
  row.bottleneck = static_cast<Bottleneck>(longest - seconds);
  row.share_of_limit = std::min(*longest / row.median_seconds, 1.0);
}

/// The time that a line's calls spend on finding their plan, if most of them have to. Every line's first few calls do,
/// so those alone do not count.
double lookup_seconds_of(const Tally& tally) {
  constexpr std::int64_t fewest_lookups = 8;
  const bool is_usual = tally.lookups >= fewest_lookups && 2 * tally.lookups > tally.calls;
  return is_usual ? 1e-9 * static_cast<double>(tally.least_lookup_nanoseconds) : 0;
}

ProfileRow row_of(const Tally& tally, const MachineLimits& limits) {
  const Description& description = tally.description;
  const auto calls = static_cast<double>(tally.calls);
  ProfileRow row;
  std::tie(row.file, row.line) = tally.place;
  row.expression = description.expression;
  row.shapes = description.shapes.text();
  row.kernel = tally.kernel;
  row.kernel_count = static_cast<int>(description.kernels.size());
  if (const auto calls = description.calls.find(row.kernel); calls != description.calls.end())
    row.expression += calls->second;
  row.origin = description.origin;
  row.is_generic = description.is_generic;
  row.calls = tally.calls;
  row.total_seconds = 1e-9 * static_cast<double>(tally.nanoseconds);
  row.median_seconds = tally.calls == 1 ? row.total_seconds : 1e-9 * tally.durations.median();
  row.compile_seconds = 1e-9 * static_cast<double>(tally.build_nanoseconds);
  row.threads = tally.threads;
  row.temporary_bytes = description.temporary_bytes;
  row.bytes = tally.cost.bytes / calls;
  row.flops = tally.cost.flops / calls;
  row.gigabytes_per_second = 1e-9 * row.bytes / row.median_seconds;
  row.gigaflops = 1e-9 * row.flops / row.median_seconds;
  row.device = description.device;
  if (row.origin == Origin::mpi) {
    row.gigabytes_per_second = 0;  // They travel while kernels run.
    row.bottleneck = description.is_waiting ? Bottleneck::waiting : Bottleneck::communication;
    return row;
  }
  set_against(row.device.is_cpu() ? limits : gpu_limits(row.device), tally.cost.operations / calls,
              lookup_seconds_of(tally), row);
  if (tally.counted_calls > 0) {
    const auto [cycles, instructions, misses] = tally.counts;
    row.cycles = static_cast<double>(cycles) / static_cast<double>(tally.counted_calls);
    row.instructions_per_cycle = static_cast<double>(instructions) / static_cast<double>(cycles);
    row.cache_misses = static_cast<double>(misses) / static_cast<double>(tally.counted_calls);
  }
  return row;
}

Listing listing_of(const Tally& tally) {
  const Description& description = tally.description;
  if (description.graph.empty()) return {};
  graph::Graph graph;
  runtime::from_bytes(description.graph, graph);
  Listing listing{to_string(graph), {}, {}};
  const auto held = lock(runtime::Lock::Compiler);
  if (runtime::Compiler* const compiler = runtime::compiler();
      compiler != nullptr && description.origin != Origin::interpreted) {
    listing.loops = compiler->outline(graph, description.target, tally.threads, tally.kernel).loops;
    listing.assembly = compiler->list(graph, description.target, runtime::Listing::Assembly, tally.kernel);
  }
  return listing;
}

}  // namespace

void Analysis::add(const Log& log, bool with_spans) {
  std::vector<int> numbers;
  for (const Tally& tally : log.tallies) {
    const auto [entry, is_new] =
        numbers_.try_emplace({tally.place, tally.description.plan_id, tally.kernel}, tallies_.size());
    if (is_new) {
      tallies_.push_back(tally);
    } else {
      tallies_[static_cast<std::size_t>(entry->second)].add(tally);
    }
    numbers.push_back(entry->second);
  }
  for (const auto& [hash, sighting] : log.sightings) sightings_.push_back(sighting);
  if (!with_spans) return;
  snapshot_.dropped_spans += log.span_count - std::ssize(log.spans);
  for (Span span : log.spans) {
    span.row = numbers[static_cast<std::size_t>(span.row)];
    span.start = std::max<std::int64_t>(span.start - start_, 0);
    snapshot_.spans.push_back(span);
  }
}

Snapshot Analysis::finish(bool with_listings) && {
  std::vector<std::size_t> order(tallies_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [this](std::size_t i) { return tallies_[i].nanoseconds; });
  std::erase_if(order, [this](std::size_t i) { return tallies_[i].calls == 0; });  // Their first call has not ended.

  Report& report = snapshot_.report;
  if (!order.empty()) report.limits = machine_limits();
  report.counters_missing = CounterGroup().why_missing();
  std::vector<Tally> hottest_first;
  std::vector<std::int32_t> rows(tallies_.size());
  for (const std::size_t i : order) {
    rows[i] = static_cast<std::int32_t>(report.rows.size());
    report.rows.push_back(row_of(tallies_[i], report.limits));
    if (with_listings && snapshot_.listings.size() < most_listings)
      snapshot_.listings.push_back(listing_of(tallies_[i]));
    hottest_first.push_back(std::move(tallies_[i]));
  }
  snapshot_.nanoseconds = now() - start_;
  report.advice = advise(hottest_first, sightings_);
  for (Span& span : snapshot_.spans) span.row = rows[static_cast<std::size_t>(span.row)];
  std::ranges::stable_sort(snapshot_.spans, {}, &Span::start);
  return std::move(snapshot_);
}

}  // namespace weft::profile

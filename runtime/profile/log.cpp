#include "runtime/profile/log.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace weft::profile {
namespace {

constexpr std::size_t most_tallies = 1024;
constexpr std::int64_t most_spans = 32768;
constexpr std::size_t most_sightings = 4096;
/// Looking for formulas takes tens of microseconds, outside the measured time.
constexpr std::int64_t calls_with_formulas = 8;
constexpr double least_operations_with_formulas = 100'000;

void add_to(Cost& sum, const Cost& cost) {
  sum.bytes += cost.bytes;
  sum.flops += cost.flops;
  sum.operations += cost.operations;
}

void add_to(Description& first, const Description& later) {
  first.shapes.add(later.shapes);
  first.temporary_bytes = std::max(first.temporary_bytes, later.temporary_bytes);
  first.symptoms.overlap_bytes = std::max(first.symptoms.overlap_bytes, later.symptoms.overlap_bytes);
  first.symptoms.widest_stride = std::max(first.symptoms.widest_stride, later.symptoms.widest_stride);
  first.symptoms.is_scattered |= later.symptoms.is_scattered;
  first.symptoms.widens_float |= later.symptoms.widens_float;
}

Place place_of(detail::Site site) { return {site.file_name(), static_cast<int>(site.line())}; }

}  // namespace

void Histogram::add(std::int64_t duration) {
  // The bin is the exponent and the top four bits of the fraction.
  const auto bin =
      (std::bit_cast<std::uint64_t>(static_cast<double>(std::max<std::int64_t>(duration, 1))) >> 48) - (1023 << 4);
  if (++bins_[std::min<std::size_t>(bin, bins_.size() - 1)] < UINT32_MAX / 2) return;
  for (std::uint32_t& count : bins_) count /= 2;
}

void Histogram::add(const Histogram& other) {
  std::ranges::transform(bins_, other.bins_, bins_.begin(),
                         [](std::uint32_t a, std::uint32_t b) { return std::min(a + b, UINT32_MAX / 2); });
}

double Histogram::median() const {
  const std::uint64_t total = std::accumulate(bins_.begin(), bins_.end(), std::uint64_t{0});
  std::size_t bin = 0;
  for (std::uint64_t seen = bins_[0]; 2 * seen < total; seen += bins_[++bin]) {
  }
  return std::ldexp(1 + (static_cast<double>(bin % 16) + 0.5) / 16, static_cast<int>(bin / 16));
}

void Tally::add(const Tally& other) {
  add_to(description, other.description);
  calls += other.calls;
  nanoseconds += other.nanoseconds;
  build_nanoseconds += other.build_nanoseconds;
  builds += other.builds;
  lookups += other.lookups;
  least_lookup_nanoseconds = std::min(least_lookup_nanoseconds, other.least_lookup_nanoseconds);
  threads = std::max(threads, other.threads);
  add_to(cost, other.cost);
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
  counted_calls += other.counted_calls;
  durations.add(other.durations);
}

int Log::tally_for(const Place& place, const Description& description, int kernel) {
  const std::tuple key(place, description.plan_id, kernel);
  if (const auto found = tally_numbers_.find(key); found != tally_numbers_.end()) {
    if (description.plan_id != 0) add_to(tallies[static_cast<std::size_t>(found->second)].description, description);
    return found->second;
  }
  if (tallies.size() >= most_tallies && description.plan_id != 0) {
    Description others;
    others.expression = "all the kernels for which there was no room";
    others.origin = Origin::compiled;
    others.kernels.resize(1);
    return tally_for({}, others, 0);
  }
  Tally& tally = tallies.emplace_back();
  tally.place = place;
  tally.description = description;
  tally.kernel = kernel;
  return tally_numbers_[key] = static_cast<int>(tallies.size()) - 1;
}

const Log::Probe& Log::add_probe(std::uint64_t call, detail::Site site, const Description& description) {
  Probe probe{call, site.file_name(), site.line(), {}};
  for (int kernel = 0; const Cost& cost : description.kernels)
    probe.kernels.emplace_back(tally_for(place_of(site), description, kernel++), cost);
  return probes_[slot_of(call, site)] = std::move(probe);
}

inline void Log::add_span(const Span& span) {
  if (span_count < most_spans) {
    spans.push_back(span);
  } else {
    spans[static_cast<std::size_t>(span_count % most_spans)] = span;
  }
  ++span_count;
}

void Log::add_call(const Probe& probe, std::span<const Timing> timings, std::span<const Span> others,
                   std::int32_t thread) {
  for (std::size_t kernel = 0; kernel < timings.size(); ++kernel) {
    const auto& [number, cost] = probe.kernels[kernel];
    const Timing& timing = timings[kernel];
    const std::int64_t duration = timing.end - timing.start;
    Tally& tally = tallies[static_cast<std::size_t>(number)];
    ++tally.calls;
    tally.nanoseconds += duration;
    tally.threads = std::max(tally.threads, timing.threads);
    if (!timing.has_stopped_early) add_to(tally.cost, cost);
    tally.durations.add(duration);
    if (timing.counts[0] > 0) {
      ++tally.counted_calls;
      std::ranges::transform(tally.counts, timing.counts, tally.counts.begin(), std::plus());
    }
    add_span({Span::Kind::Kernel, thread, number, timing.start, duration});
  }
  for (Span span : others) {
    span.row = probe.kernels[static_cast<std::size_t>(span.row)].first;
    if (span.kind == Span::Kind::Compile) {
      ++tallies[static_cast<std::size_t>(span.row)].builds;
      tallies[static_cast<std::size_t>(span.row)].build_nanoseconds += span.duration;
    }
    add_span(span);
  }
}

void Log::add_lookup(const Probe& probe, std::int64_t nanoseconds) {
  Tally& tally = tallies[static_cast<std::size_t>(probe.kernels[0].first)];
  ++tally.lookups;
  tally.least_lookup_nanoseconds = std::min(tally.least_lookup_nanoseconds, nanoseconds);
}

bool Log::wants_formulas(const Probe& probe) const {
  const auto is_large = [](const auto& kernel) { return kernel.second.operations >= least_operations_with_formulas; };
  return std::ranges::any_of(probe.kernels, is_large) &&
         tallies[static_cast<std::size_t>(probe.kernels[0].first)].calls < calls_with_formulas &&
         tallies.size() <= most_tallies;
}

void Log::add_formulas(std::span<const Fingerprint> formulas, detail::Site site) {
  if (sightings.size() > most_sightings)
    std::erase_if(sightings, [](const auto& entry) { return entry.second.count < 2; });
  if (sightings.size() > most_sightings) return;
  const Place place = place_of(site);
  for (const Fingerprint& formula : formulas) {
    Sighting& seen = sightings[formula.hash];
    // One line that spells the same formula again, as a benchmark does, has not kept it by mistake.
    if (seen.count > 0 && !formula.has_scalar && (seen.first == place || seen.last == place)) continue;
    if (seen.count++ == 0) seen.first = place;
    seen.last = place;
  }
}

}  // namespace weft::profile

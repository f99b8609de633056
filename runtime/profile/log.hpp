#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <weft/detail/argument.hpp>

#include "runtime/profile/counters.hpp"
#include "runtime/profile/description.hpp"
#include "runtime/profile/formulas.hpp"
#include "runtime/profile/snapshot.hpp"

namespace weft::profile {

/// Durations in nanoseconds, in 16 bins for each doubling.
class Histogram {
 public:
  void add(std::int64_t duration);
  void add(const Histogram& other);
  [[nodiscard]] double median() const;

 private:
  std::array<std::uint32_t, 16 * 40> bins_{};
};

/// A line of the program.
using Place = std::pair<std::string, int>;

/// What one line's calls of one kernel add up to.
struct Tally {
  void add(const Tally& other);

  Place place;
  Description description;  ///< Of the first call, with the shapes and symptoms of all.
  int kernel = 0;
  std::int64_t calls = 0;
  std::int64_t nanoseconds = 0;
  std::int64_t build_nanoseconds = 0;
  int builds = 0;
  /// The calls that had to look for their plan, as their shapes were not among the recent ones, and the quickest look.
  std::int64_t lookups = 0, least_lookup_nanoseconds = INT64_MAX;
  int threads = 1;
  Cost cost;
  Counts counts{};
  std::int64_t counted_calls = 0;
  Histogram durations;
};

/// How one kernel of one call ran.
struct Timing {
  std::int64_t start = 0, end = 0;
  int threads = 1;
  Counts counts{};
  bool has_stopped_early = false;  ///< So its bytes and operations are not known.
};

/// A formula that was seen before.
struct Sighting {
  Place first, last;
  int count = 0;
};

/// One thread's part of a profile. Its size is bounded: past some number of tallies the rest share one, and only the
/// latest spans are kept. Callers hold `mutex`, for which only a report competes.
class Log {
 public:
  /// The tallies of one call site with one set of shapes.
  struct Probe {
    std::uint64_t call = 0;  ///< The dispatcher's number for the shapes. 0 matches nothing.
    const char* file = nullptr;
    std::uint32_t line = 0;
    std::vector<std::pair<int, Cost>> kernels;
  };

  /// Null if the call has not been described.
  [[nodiscard]] const Probe* find(std::uint64_t call, detail::Site site) const {
    const Probe& probe = probes_[slot_of(call, site)];
    return call != 0 && probe.call == call && probe.line == site.line() && probe.file == site.file_name() ? &probe
                                                                                                          : nullptr;
  }
  const Probe& add_probe(std::uint64_t call, detail::Site site, const Description& description);

  /// `others` are the workers' and the compiler's, each with a kernel's number as its row.
  void add_call(const Probe& probe, std::span<const Timing> timings, std::span<const Span> others, std::int32_t thread);
  void add_lookup(const Probe& probe, std::int64_t nanoseconds);

  /// Whether the call is large, and among its line's first few.
  [[nodiscard]] bool wants_formulas(const Probe& probe) const;
  void add_formulas(std::span<const Fingerprint> formulas, detail::Site site);

  std::mutex mutex;
  std::deque<Tally> tallies;
  std::vector<Span> spans;  ///< A ring.
  std::int64_t span_count = 0;
  std::unordered_map<std::uint64_t, Sighting> sightings;

 private:
  static constexpr std::size_t probe_count = 256;
  static std::size_t slot_of(std::uint64_t call, detail::Site site) { return (call * 31 + site.line()) % probe_count; }

  int tally_for(const Place& place, const Description& description, int kernel);
  void add_span(const Span& span);

  std::array<Probe, probe_count> probes_;
  std::map<std::tuple<Place, std::uint64_t, int>, int> tally_numbers_;
};

}  // namespace weft::profile

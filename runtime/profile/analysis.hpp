#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "runtime/profile/log.hpp"

namespace weft::profile {

/// Joins the threads' logs, and sets each row against the machine's limits.
class Analysis {
 public:
  explicit Analysis(std::int64_t start) : start_(start) {}

  void add(const Log& log, bool with_spans);
  [[nodiscard]] Snapshot finish(bool with_listings) &&;

 private:
  std::int64_t start_;
  std::vector<Tally> tallies_;
  std::map<std::tuple<Place, std::uint64_t, int>, int> numbers_;
  std::vector<Sighting> sightings_;
  Snapshot snapshot_;
};

/// Only what is true of the program, and large enough to matter. `tallies` are the hottest first.
[[nodiscard]] std::vector<Advice> advise(const std::vector<Tally>& tallies, const std::vector<Sighting>& sightings);

}  // namespace weft::profile

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "runtime/dispatch/compiler.hpp"
#include "runtime/profile/analysis.hpp"
#include "runtime/profile/format.hpp"

namespace weft::profile {
namespace {

using Topic = Advice::Topic;

/// An expression whose shapes keep changing settles after fewer plans than this.
constexpr int fewest_builds = 6;
constexpr std::int64_t least_overlap_bytes = 4096;
constexpr int fewest_repeats = 3;

class Adviser {
 public:
  void add(Topic topic, const Place& place, std::string text) {
    // A Lazy that grows in a loop also repeats its older part, and the advice on recompiling has the fix for both.
    const auto covers = [topic](Topic given) {
      return given == topic || (given == Topic::recompiling && topic == Topic::repetition);
    };
    const auto is_same = [&](const Advice& given) {
      return covers(given.topic) && Place(given.file, given.line) == place;
    };
    if (std::ranges::none_of(advice, is_same)) advice.push_back({topic, place.first, place.second, std::move(text)});
  }

  void on_symptoms(const Tally& tally) {
    const Symptoms& symptoms = tally.description.symptoms;
    if (symptoms.overlap_bytes >= least_overlap_bytes) {
      add(Topic::overlap, tally.place,
          fmt::format("the target overlaps an operand, so each call writes a temporary of {} and copies it back. "
                      "Assign to a second tensor, and swap the two.",
                      format_bytes(static_cast<double>(symptoms.overlap_bytes))));
    }
    const bool is_the_fix = tally.description.is_copy && tally.calls == 1;
    if ((symptoms.widest_stride > 1 || symptoms.is_scattered) && !is_the_fix) {
      add(Topic::strides, tally.place,
          fmt::format("the inner loop is strided: it {}, and so uses a part of each cache line. Lay the data out with "
                      "that axis last, or copy it to a Tensor once and reuse that.",
                      symptoms.widest_stride > 1 ? fmt::format("steps {} elements at a time", symptoms.widest_stride)
                                                 : "jumps through an array"));
    }
    if (symptoms.widens_float) {
      add(Topic::double_precision, tally.place,
          "a float operand is promoted to double by another operand, which halves the vector width. Make that one "
          "float, as with astype<float>(x), zeros<float> or linspace<float>.");
    }
    if (tally.description.origin == Origin::interpreted)
      add(Topic::interpreted, tally.place,
          "it is interpreted, with a temporary for each operation. " + interpreter_fix());
  }

  void on_builds(const std::vector<Tally>& tallies) {
    struct Line {
      int builds = 0;
      std::int64_t building = 0, running = 0;
    };
    std::map<Place, Line> lines;
    for (const Tally& tally : tallies) {
      Line& line = lines[tally.place];
      line = {line.builds + tally.builds, line.building + tally.build_nanoseconds, line.running + tally.nanoseconds};
    }
    for (const auto& [place, line] : lines) {
      if (place.second == 0 || line.builds < fewest_builds || 10 * line.building < line.running) continue;
      add(Topic::recompiling, place,
          fmt::format("it needed {} plans, which took {} to compile or load, as its formula or its shapes keep "
                      "changing. If a Lazy grows in a loop, store each step in a Tensor; if shapes change, use compile "
                      "with -1 for those extents.",
                      line.builds, format_seconds(1e-9 * static_cast<double>(line.building))));
    }
  }

  void on_repeats(std::vector<Sighting> sightings) {
    std::ranges::sort(sightings, {},
                      [](const Sighting& seen) { return std::tuple(-seen.count, seen.last, seen.first); });
    for (const Sighting& seen : sightings) {
      if (seen.count < fewest_repeats) return;
      const std::string first =
          seen.first == seen.last ? "" : ", first at " + format_place(seen.first.first, seen.first.second);
      add(Topic::repetition, seen.last,
          fmt::format("one large formula was evaluated at least {} times on the same operands{}. An auto or a Lazy "
                      "keeps the formula; write Tensor to keep its values.",
                      seen.count, first));
    }
  }

  std::vector<Advice> advice;

 private:
  static std::string interpreter_fix() {
    if (runtime::current_settings().backend == Backend::interpreter)
      return "Unset WEFT_BACKEND, or call set_backend(Backend::jit).";
    if (!runtime::is_compiler_registered())
      return "Record it with WEFT_RECORD and run weft-aot again, or link weft::weft.";
    return "Use Backend::jit, and store parts of an expression of over 50,000 nodes in a Tensor.";
  }
};

}  // namespace

std::vector<Advice> advise(const std::vector<Tally>& tallies, const std::vector<Sighting>& sightings) {
  Adviser adviser;
  for (const Tally& tally : tallies) adviser.on_symptoms(tally);
  adviser.on_builds(tallies);
  adviser.on_repeats(sightings);
  return std::move(adviser.advice);
}

}  // namespace weft::profile

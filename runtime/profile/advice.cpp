#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/process/joined.hpp"
#include "runtime/plan/compiler.hpp"
#include "runtime/profile/analysis.hpp"
#include "runtime/profile/format.hpp"

namespace weft::profile {
namespace {

using Topic = Advice::Topic;

constexpr std::size_t fewest_builds = 6;
constexpr std::int64_t least_overlap_bytes = 4096;
constexpr int fewest_repeats = 3;
constexpr std::size_t most_named_lines = 16;

/// The plans that one line compiled or loaded.
struct Builds {
  /// Whether most of its formulas were larger than the one before, as when a Lazy grows. A line that merely runs many
  /// formulas, such as a call of `backward`, has nothing to mend.
  [[nodiscard]] bool has_growing_formula() const {
    std::set<std::uint64_t> families;
    std::size_t larger = 0;
    for (int nodes = 0; const auto& [id, description] : plans) {
      if (families.insert(description->family).second && std::exchange(nodes, description->nodes) < description->nodes)
        ++larger;
    }
    return larger >= fewest_builds && 4 * larger > 3 * families.size();
  }

  /// Whether one formula got a plan for each of many shapes. Once it runs a generic plan it has stopped compiling,
  /// except for shapes that repay it.
  [[nodiscard]] bool has_plan_for_each_shape() const {
    std::map<std::uint64_t, std::size_t> counts;
    return !runs_generic &&
           std::ranges::any_of(plans, [&](const auto& plan) { return ++counts[plan.second->family] >= fewest_builds; });
  }

  std::map<std::uint64_t, const Description*> plans;  ///< By their ids, and so the oldest first.
  std::int64_t building = 0, running = 0;
  bool runs_generic = false;
};

class Adviser {
 public:
  /// Each topic is explained once, at the first line that has it.
  void add(Topic topic, const Place& place, std::string text) {
    // A Lazy that grows in a loop also repeats its older part, and the advice on recompiling has the fix for both.
    if (topic == Topic::repetition && std::ranges::count(places_[Topic::recompiling], place) > 0) return;
    std::vector<Place>& places = places_[topic];
    if (places.empty()) advice_.push_back({topic, place.first, place.second, std::move(text)});
    if (std::ranges::count(places, place) == 0) places.push_back(place);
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
    if (symptoms.scatters_alone) {
      add(Topic::scatter, tally.place,
          "it scatters single elements, in order and so on one thread. If they come from a mask, write "
          "x = where(mask, v, x).");
    }
    if (symptoms.gathers_columns) {
      add(Topic::gather, tally.place,
          "it gathers along the last axis, one element at a time. With that axis first, it would copy whole rows.");
    }
    if (symptoms.sums_products) {
      add(Topic::product, tally.place,
          "sum(a * b) is a matrix product here, but must add in the order of a sum. Write matmul or einsum.");
    }
    if (tally.description.origin == Origin::interpreted)
      add(Topic::interpreted, tally.place,
          "it is interpreted, with a temporary for each operation. " + interpreter_fix());
  }

  void on_builds(const std::vector<Tally>& tallies) {
    std::map<Place, Builds> lines;
    for (const Tally& tally : tallies) {
      Builds& line = lines[tally.place];
      if (tally.builds > 0) line.plans[tally.description.plan_id] = &tally.description;
      line.building += tally.build_nanoseconds;
      line.running += tally.nanoseconds;
      line.runs_generic |= tally.description.is_generic;
    }
    for (const auto& [place, line] : lines) {
      const bool grows = line.has_growing_formula();
      if (place.second == 0 || 10 * line.building < line.running || !(grows || line.has_plan_for_each_shape()))
        continue;
      add(Topic::recompiling, place,
          fmt::format("it needed {} plans, which took {} to compile or load, as {}.", line.plans.size(),
                      format_seconds(1e-9 * static_cast<double>(line.building)),
                      grows ? "its formula keeps growing. If a Lazy grows in a loop, store each step in a Tensor"
                            : "each shape gets its own. Leave set_specialization at automatic, or use compile with -1 "
                              "for the extents that change"));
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

  std::vector<Advice> finish() && {
    for (Advice& advice : advice_) advice.text += other_lines(places_[advice.topic]);
    return std::move(advice_);
  }

 private:
  /// Names the hottest places after the first, in the order of the source.
  static std::string other_lines(const std::vector<Place>& places) {
    const std::span others = std::span(places).subspan(1);
    if (others.empty()) return {};
    const std::span named = others.first(std::min(others.size(), most_named_lines));
    std::vector<std::string> names;
    for (const std::string* last = nullptr; const auto& [file, line] : std::set(named.begin(), named.end())) {
      names.push_back(last != nullptr && *last == file ? fmt::to_string(line) : format_place(file, line));
      last = &file;
    }
    if (named.size() < others.size()) names.push_back(fmt::format("and {} more lines", others.size() - named.size()));
    return fmt::format(" Likewise at {}.", runtime::joined(names, ", "));
  }

  static std::string interpreter_fix() {
    if (runtime::current_settings().backend == Backend::interpreter)
      return "Unset WEFT_BACKEND, or call set_backend(Backend::jit).";
    if (!runtime::is_compiler_registered())
      return "Record it with WEFT_RECORD and run weft-aot again, or link weft::weft.";
    return "Use Backend::jit, and store parts of an expression of over 50,000 nodes in a Tensor.";
  }

  std::vector<Advice> advice_;
  std::map<Topic, std::vector<Place>> places_;
};

}  // namespace

std::vector<Advice> advise(const std::vector<Tally>& tallies, const std::vector<Sighting>& sightings) {
  Adviser adviser;
  for (const Tally& tally : tallies) adviser.on_symptoms(tally);
  adviser.on_builds(tallies);
  adviser.on_repeats(sightings);
  return std::move(adviser).finish();
}

}  // namespace weft::profile

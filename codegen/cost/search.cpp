#include "codegen/cost/search.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "codegen/cost/predict_time.hpp"

namespace weft::codegen {
namespace {

/// The model is wrong by about this much, so a smaller gain is no reason for a change.
constexpr double least_gain = 1.05;
constexpr double near_ideal = 1.5;
// In nanoseconds. A search takes about as long as LLVM at most, and what it may gain must repay it within some calls.
constexpr double trial_time_per_node = 40'000;
constexpr double calls_to_repay = 50;
constexpr int most_trials = 14;
constexpr double longest_search = 100e6;

int trials_for(const SizedGraph& sized, double time, double ideal, const runtime::Target& target) {
  if (time < near_ideal * ideal) return 0;
  // More cores do not make a plan's faults matter less.
  const double budget = std::min((time - ideal) * calls_to_repay * target.cores / 2, longest_search);
  return static_cast<int>(std::min<double>(budget / (trial_time_per_node * sized.graph.size()), most_trials));
}

double bytes_at(const LoopPlan& plan, Array::Home home) {
  double bytes = 0;
  for (const Array& array : plan.arrays) bytes += array.home == home ? array.bytes().estimate() : 0;
  return bytes;
}

}  // namespace

Choices changes_to_try(const Choices& made) {
  Choices changes;
  for (const Choice& choice : made) {
    if (choice.stake <= 0) continue;
    std::vector<std::string> values = choice.alternatives;
    if (choice.takes_any_count) {
      if (choice.value == "whole") continue;
      const std::int64_t count = std::stoll(choice.value);
      values = {std::to_string(4 * count), std::to_string(std::max<std::int64_t>(count / 4, 1))};
    }
    const auto is_unlikely = [&](const std::string& value) {
      return value == choice.value || value.starts_with("beside") ||
             (value == "first_reader" && choice.value == "readers");
    };
    std::erase_if(values, is_unlikely);
    for (std::string& value : values) changes.push_back({choice.name, std::move(value), {}, false, choice.stake});
  }
  std::ranges::stable_sort(changes, std::greater(), &Choice::stake);
  return changes;
}

void search(const SizedGraph& sized, const runtime::Target& target, const std::function<LoopPlan(Chooser&)>& build,
            LoopPlan& plan, Chooser& chooser) {
  double time = predict_time(plan, target);
  const double ideal = ideal_time(sized, plan, target);
  int trials = trials_for(sized, time, ideal, target);
  if (trials > 0 && !chooser.is_listing()) plan = build(chooser = Chooser(Choices()));
  // Time is not bought with more memory than the call has already, and a border.
  constexpr double with_a_border = 1.125;
  const double most_temporary_bytes =
      bytes_at(plan, Array::Home::Temporary) +
      with_a_border * std::max(bytes_at(plan, Array::Home::Operand), bytes_at(plan, Array::Home::Target));
  std::map<std::string, std::string> kept;
  std::set<std::pair<std::string, std::string>> tried;
  for (; trials > 0 && time >= near_ideal * ideal; --trials) {
    const Choices changes = changes_to_try(chooser.made());
    const auto change =
        std::ranges::find_if(changes, [&](const Choice& of) { return tried.emplace(of.name, of.value).second; });
    if (change == changes.end()) break;
    std::map<std::string, std::string> values = kept;
    values[change->name] = change->value;
    // An earlier change may no longer come up, or be valid.
    Chooser changed({}, [values](const Choice& choice) {
      const auto found = values.find(choice.name);
      return found != values.end() && allows(choice, found->second) ? found->second : choice.value;
    });
    LoopPlan trial = build(changed);
    const double trial_time = predict_time(trial, target);
    if (trial_time * least_gain > time || bytes_at(trial, Array::Home::Temporary) > most_temporary_bytes) continue;
    tried.emplace(change->name, std::ranges::find(chooser.made(), change->name, &Choice::name)->value);
    kept = std::move(values);
    plan = std::move(trial);
    chooser = std::move(changed);
    time = trial_time;
  }
}

}  // namespace weft::codegen

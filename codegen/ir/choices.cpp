#include "codegen/ir/choices.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/error.hpp>

#include "core/process/check.hpp"

namespace weft::codegen {
namespace {

std::string alternatives_of(const Choice& choice) {
  return fmt::format("{}{}", fmt::join(choice.alternatives, ", "), choice.takes_any_count ? ", or any count" : "");
}

}  // namespace

bool allows(const Choice& choice, const std::string& value) {
  constexpr std::size_t most_digits = 9;
  const bool is_count =
      value.size() <= most_digits && value >= "1" && value.find_first_not_of("0123456789") == std::string::npos;
  return value == choice.value || std::ranges::count(choice.alternatives, value) > 0 ||
         (choice.takes_any_count && is_count);
}

std::string to_string(const Choices& choices) {
  std::string text;
  for (const Choice& choice : choices) {
    text += fmt::format("{} = {}{}{}\n", choice.name, choice.value, choice.alternatives.empty() ? "" : "  # or ",
                        alternatives_of(choice));
  }
  return text;
}

Choices parse_choices(std::string_view text) {
  Choices choices;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::string name, equals, value, rest;
    if (!(words >> name)) continue;
    if (!(words >> equals >> value) || equals != "=" || words >> rest)
      throw Error(fmt::format("choices: cannot read \"{}\": a line must be \"name = value\"", line));
    choices.push_back({name, value});
  }
  return choices;
}

Chooser::Chooser(const Choices& forced, Policy policy) : is_listing_(true), policy_(std::move(policy)) {
  for (const Choice& choice : forced) {
    if (!forced_.emplace(choice.name, choice.value).second)
      throw Error(fmt::format("choices: {} is forced twice", choice.name));
  }
}

std::string Chooser::choose(Choice preferred) {
  if (!is_listing_) return std::move(preferred.value);
  Choice choice = has_alternatives_ ? std::move(preferred) : Choice{preferred.name, preferred.value};
  std::erase(choice.alternatives, choice.value);
  const auto forced = forced_.find(choice.name);
  const std::string value = forced != forced_.end() ? forced->second : policy_ ? policy_(choice) : choice.value;
  runtime::check(forced != forced_.end() || allows(choice, value), "a policy made a choice that is not valid");
  if (value != choice.value && allows(choice, value)) {
    std::erase(choice.alternatives, value);
    choice.alternatives.insert(choice.alternatives.begin(), std::exchange(choice.value, value));
  }
  const auto [place, is_new] = places_.try_emplace(choice.name, made_.size());
  if (is_new) made_.push_back(choice);
  runtime::check(made_[place->second].value == choice.value, "two choices have the same name");
  return std::move(choice.value);
}

bool Chooser::choose_whether(std::string name, bool preferred, double stake) {
  return choose({std::move(name), preferred ? "yes" : "no", {"yes", "no"}, false, stake}) == "yes";
}

int Chooser::choose_count(std::string name, int preferred, const std::vector<int>& valid) {
  Choice choice{std::move(name), std::to_string(preferred)};
  for (const int count : valid) choice.alternatives.push_back(std::to_string(count));
  return std::stoi(choose(std::move(choice)));
}

void Chooser::start_again() {
  made_.clear();
  places_.clear();
}

Choices Chooser::finish() {
  for (const Choice& choice : made_) {
    const auto forced = forced_.extract(choice.name);
    if (!forced || forced.mapped() == choice.value) continue;
    throw Error(fmt::format("choices: {} cannot be {}: it must be {}{}{}", choice.name, forced.mapped(), choice.value,
                            choice.alternatives.empty() ? "" : " or one of ", alternatives_of(choice)));
  }
  if (forced_.empty()) return std::move(made_);
  throw Error(fmt::format("choices: {} is not a choice of this plan, which has these:\n{}", forced_.begin()->first,
                          to_string(made_)));
}

}  // namespace weft::codegen

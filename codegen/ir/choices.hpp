#pragma once

// What the passes decide about a plan, as a value. No choice changes a bit of any result. As text:
//
//   %4.inline = no  # or yes
//   %4.join = readers  # or none, first_reader
//   %9.tile0 = 64  # or whole, 1, 4, 16, or any count
//
// A name starts with the node or the stage that it is about. Nodes are numbered as after split_reductions, and a stage
// is named after its node. A result's stage comes first, so "%7" may store what "%7/1" has summed.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weft::codegen {

struct Choice {
  std::string name, value;
  /// The other values that are valid after the choices that come before this one.
  std::vector<std::string> alternatives{};
  bool takes_any_count = false;  ///< Every positive number is valid, listed or not.
  /// About how much work another value might save, in simple operations. A search tries the highest first.
  double stake = 0;
};

using Choices = std::vector<Choice>;

[[nodiscard]] bool allows(const Choice& choice, const std::string& value);

[[nodiscard]] std::string to_string(const Choices& choices);
/// Reads names and values, one pair to a line. Throws Error for any other text.
[[nodiscard]] Choices parse_choices(std::string_view text);

/// Passes bring each decision here, with the values that are valid and the one that their rules prefer.
class Chooser {
 public:
  /// Overrules the rules, for a choice that has their value. It may be asked again, and must then answer the same.
  using Policy = std::function<std::string(const Choice&)>;

  /// Follows the rules and keeps no list, since a large graph has very many alternatives.
  Chooser() = default;
  /// Lists every choice. Those that are not `forced` are left to the policy, or else to the rules.
  Chooser(const Choices& forced, Policy policy = {});

  /// Whether nothing is forced, and there is no policy.
  [[nodiscard]] bool is_free() const { return forced_.empty() && !policy_; }
  [[nodiscard]] bool is_listing() const { return is_listing_; }
  /// From now on, only what the rules prefer is valid.
  void allow_no_alternatives() { has_alternatives_ = false; }

  /// The alternatives may include the preferred value.
  std::string choose(Choice preferred);
  bool choose_whether(std::string name, bool preferred, double stake = 0);
  int choose_count(std::string name, int preferred, const std::vector<int>& valid);

  [[nodiscard]] const Choices& made() const { return made_; }
  /// Forgets the list, for another attempt at the plan.
  void start_again();
  /// The list. Throws Error if a forced choice was not valid or never came up. That waits until now, as it need only
  /// fit the last attempt.
  Choices finish();

 private:
  bool is_listing_ = false;
  bool has_alternatives_ = true;
  std::map<std::string, std::string> forced_;
  Policy policy_;
  Choices made_;
  std::map<std::string, std::size_t> places_;  ///< In `made_`, by name.
};

}  // namespace weft::codegen

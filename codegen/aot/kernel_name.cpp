#include "codegen/aot/kernel_name.hpp"

#include <algorithm>
#include <utility>

#include "graph/summary.hpp"

namespace weft::codegen {
namespace {

constexpr std::size_t longest_file = 48;
constexpr std::size_t longest_summary = 32;

/// A longer spelling comes before the one that it starts with.
constexpr std::pair<std::string_view, std::string_view> spellings[] = {
    {"...", "etc"}, {"<<", "shl"}, {">>", "shr"}, {"<=", "le"},   {">=", "ge"}, {"==", "eq"},
    {"!=", "ne"},   {"&&", "and"}, {"||", "or"},  {" - ", "sub"}, {"-", "neg"}, {"+", "add"},
    {"*", "mul"},   {"/", "div"},  {"%", "mod"},  {"<", "lt"},    {">", "gt"},  {"&", "and"},
    {"|", "or"},    {"^", "xor"},  {"~", "not"},  {"!", "not"}};

std::string with_operators_as_words(std::string_view summary) {
  std::string words;
  while (!summary.empty()) {
    const auto* const found =
        std::ranges::find_if(spellings, [summary](const auto& known) { return summary.starts_with(known.first); });
    const bool is_operator = found != std::end(spellings);
    words += is_operator ? " " + std::string(found->second) + " " : std::string(1, summary[0]);
    summary.remove_prefix(is_operator ? found->first.size() : 1);
  }
  return words;
}

/// Appends each run of ASCII letters and digits, after an underscore.
void append_words(std::string& name, std::string_view text) {
  bool is_in_word = false;
  for (const char letter : text) {
    const bool is_kept =
        (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
    if (is_kept && !is_in_word) name += '_';
    if (is_kept) name += letter;
    is_in_word = is_kept;
  }
}

}  // namespace

std::string kernel_name(const graph::Graph& graph, const runtime::Place& place, std::string_view kind) {
  std::string name = "weft";
  append_words(name, kind);
  if (place.is_known()) append_words(name, place.file.substr(0, longest_file) + " " + std::to_string(place.line));
  append_words(name, with_operators_as_words(summary_of(graph, longest_summary)));
  return name;
}

}  // namespace weft::codegen

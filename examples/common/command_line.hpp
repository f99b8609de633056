#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace examples {

/// Options that each take a value, and then the other arguments. `--` ends the options.
class CommandLine {
 public:
  CommandLine(std::span<char*> words, std::initializer_list<std::string_view> options) {
    for (; words.size() > 1 && std::ranges::count(options, words[0]) > 0; words = words.subspan(2))
      values_[words[0]] = words[1];
    const std::string_view next = words.empty() ? "" : words[0];
    is_understood = next == "--" || !next.starts_with("--");
    arguments.assign(words.begin() + (next == "--" ? 1 : 0), words.end());
  }

  [[nodiscard]] std::string text(const std::string& option, const std::string& otherwise = "") const {
    return values_.contains(option) ? values_.at(option) : otherwise;
  }

  [[nodiscard]] std::int64_t count(const std::string& option, std::int64_t otherwise) const {
    const std::string digits = text(option, std::to_string(otherwise));
    const char* const end = digits.data() + digits.size();
    std::int64_t value = 0;
    if (std::from_chars(digits.data(), end, value).ptr == end && value >= 1) return value;
    throw std::runtime_error(fmt::format("{} takes a whole number from 1, not '{}'", option, digits));
  }

  bool is_understood;
  std::vector<std::string> arguments;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace examples

#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

namespace weft::runtime {

/// As fmt::join, which would put a copy of {fmt}'s formatters, about 28 KB, into every shipped program.
template <class Range>
[[nodiscard]] std::string joined(const Range& items, std::string_view separator) {
  std::string text;
  for (std::string_view before; const auto& item : items) {
    text += fmt::format("{}{}", before, item);
    before = separator;
  }
  return text;
}

}  // namespace weft::runtime

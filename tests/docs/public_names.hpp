#pragma once

// The names that a header declares directly in namespace weft. It relies on clang-format, which starts such a
// declaration, and no other, in the first column.

#include <algorithm>
#include <optional>
#include <string>

#include "tests/docs/text.hpp"

namespace weft::testing {

/// The name that a line declares: a type's, a function's, a constant's, or the one that it gives to a macro.
inline std::optional<std::string> declared_name(std::string line) {
  for (const std::string noise : {"[[nodiscard]] ", "decltype(auto) ", "enum "}) {
    if (const std::size_t start = line.find(noise); start != std::string::npos) line.erase(start, noise.size());
  }
  const Strings words = words_of(line);
  if (words.size() < 2 || !is_word_character(line[0]) || std::ranges::count(words, "operator") != 0) return {};
  if (words[0] == "template" || words[0] == "namespace") return {};
  if (words[0] == "class" || words[0] == "struct") return words[1];
  if (words[0].starts_with("WEFT_"))
    return line.find("OPERATOR") != std::string::npos ? std::nullopt : std::optional(words[1]);
  return words_of(line.substr(0, line.find_first_of("({=;"))).back();
}

inline Strings public_names_of(const fs::path& header) {
  Strings names;
  Strings namespaces;
  std::size_t lines_in_namespace = 0;
  for (const std::string& line : lines_of(header)) {
    // A namespace of one line has no comment at its end.
    const bool closes_namespace = line.starts_with("}  // namespace") || (line == "}" && lines_in_namespace == 1);
    ++lines_in_namespace;
    if (line.starts_with("namespace ") && line.ends_with('{')) {
      namespaces.push_back(line);
      lines_in_namespace = 0;
    } else if (closes_namespace && !namespaces.empty()) {
      namespaces.pop_back();
    } else if (namespaces == Strings{"namespace weft {"}) {
      if (const std::optional<std::string> name = declared_name(line)) names.push_back(*name);
    }
  }
  return names;
}

}  // namespace weft::testing

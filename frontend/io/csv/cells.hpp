#pragma once

// What the text of one cell means.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <weft/dtype.hpp>

namespace weft::io::csv {

inline std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char character) { return character == ' ' || character == '\t' || character == '\r'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Each gives nothing unless all the text is one, and in the range of its type. `Float` is float or double.
template <class Float>
[[nodiscard]] std::optional<Float> float_in(std::string_view text, char decimal);
[[nodiscard]] std::optional<bool> bool_in(std::string_view text);
/// Digits with no point or exponent, as the bits of an integer dtype.
[[nodiscard]] std::optional<std::uint64_t> integer_in(std::string_view text, DType dtype);

/// Whether it is a bool, or a number with either decimal mark.
[[nodiscard]] bool is_value(std::string_view text);
/// Whether programs write it for a missing or failed value, as they do NA and #DIV/0!.
[[nodiscard]] bool is_placeholder(std::string_view text);
/// Whether spreadsheets have it beside the sums of their columns.
[[nodiscard]] bool is_total_label(std::string_view text);

/// A name, with an apostrophe before it if a spreadsheet or a reader could take it for anything but text, and back.
[[nodiscard]] std::string guarded(std::string_view name);
[[nodiscard]] std::string unguarded(std::string name);

}  // namespace weft::io::csv

#include "frontend/io/csv/cells.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <weft/detail/promotion.hpp>

namespace weft::io::csv {
namespace {

template <class T>
std::errc parse_whole(std::string_view text, T& value) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return end == text.end() ? error : std::errc::invalid_argument;
}

/// With a typeset minus sign or a decimal comma, or so small that it rounds to zero.
template <class Float>
[[gnu::noinline]] std::optional<Float> unusual_float_in(std::string_view text, char decimal) {
  if (constexpr std::string_view minus = "\xE2\x88\x92"; text.starts_with(minus))
    return float_in<Float>('-' + std::string(text.substr(minus.size())), decimal);
  if (decimal != '.') {
    if (text.find('.') != text.npos) return std::nullopt;
    std::string pointed(text);
    std::ranges::replace(pointed, decimal, '.');
    return float_in<Float>(pointed, '.');
  }
  Float narrow = 0;
  long double wide = 0;
  if (parse_whole(text, narrow) != std::errc::result_out_of_range || parse_whole(text, wide) != std::errc() ||
      std::abs(wide) > 1)
    return std::nullopt;
  return static_cast<Float>(wide);
}

bool needs_guard(std::string_view name) {
  const auto first = static_cast<unsigned char>(name.empty() ? 'a' : name[0]);
  const bool starts_a_word = first >= 0x80 || first == '_' || ((first | 0x20) >= 'a' && (first | 0x20) <= 'z');
  return !starts_a_word || is_value(trimmed(name)) || is_placeholder(trimmed(name)) || name.starts_with("\xEF\xBB\xBF");
}

}  // namespace

template <class Float>
std::optional<Float> float_in(std::string_view text, char decimal) {
  Float value = 0;
  if (decimal == '.' && parse_whole(text, value) == std::errc()) return value;
  return unusual_float_in<Float>(text, decimal);
}

template std::optional<float> float_in(std::string_view, char);
template std::optional<double> float_in(std::string_view, char);

std::optional<bool> bool_in(std::string_view text) {
  if (text == "True" || text == "TRUE" || text == "true") return true;
  if (text == "False" || text == "FALSE" || text == "false") return false;
  return std::nullopt;
}

std::optional<std::uint64_t> integer_in(std::string_view text, DType dtype) {
  if (std::int64_t negative = 0; text.starts_with('-')) {
    if (parse_whole(text, negative) != std::errc() || negative < detail::lowest_integer(dtype)) return std::nullopt;
    return static_cast<std::uint64_t>(negative);
  }
  std::uint64_t value = 0;
  if (parse_whole(text, value) != std::errc() || value > (dtype == DType::Bool ? 1 : detail::highest_integer(dtype)))
    return std::nullopt;
  return value;
}

bool is_value(std::string_view text) {
  return float_in<double>(text, '.') || float_in<double>(text, ',') || bool_in(text);
}

bool is_placeholder(std::string_view text) {
  constexpr std::string_view usual[] = {"NA", "N/A", "n/a", "<NA>", "None", "null", "NULL", "-",
                                        "--", "?",   ".",   "#N/A", "#N/B", "#N/D", "#NV"};
  const bool is_spreadsheet_error = text.size() > 3 && text[0] == '#' && (text.back() == '!' || text.back() == '?') &&
                                    text.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?") == text.npos;
  return is_spreadsheet_error || std::ranges::count(usual, text) > 0;
}

bool is_total_label(std::string_view text) {
  std::string lower(text.substr(0, text.size() - (text.ends_with(':') ? 1 : 0)));
  for (char& letter : lower) letter |= 0x20;
  constexpr std::string_view usual[] = {"total", "totals", "grand total", "sum", "average"};
  return std::ranges::count(usual, lower) > 0;
}

std::string guarded(std::string_view name) { return (needs_guard(name) ? "'" : "") + std::string(name); }

std::string unguarded(std::string name) {
  if (name.starts_with('\'') && needs_guard(std::string_view(name).substr(1))) name.erase(0, 1);
  return name;
}

}  // namespace weft::io::csv

#include "runtime/aot/recording_place.hpp"

#include <charconv>
#include <tuple>

#include <fmt/format.h>

namespace weft::runtime {
namespace {

template <class Number>
bool parse_whole(std::string_view text, Number& number, int base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size();
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

bool Place::operator<(const Place& other) const {
  if (is_known() != other.is_known()) return is_known();
  return std::tie(file, line) < std::tie(other.file, other.line);
}

Place place_of(detail::Site site) {
  if (site.line() == 0) return {};
  const std::string_view path = site.file_name();
  return {std::string(path.substr(path.rfind('/') + 1)), site.line()};
}

std::string to_string(const Place& place) {
  std::string escaped;
  for (const char letter : place.file) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    escaped += is_plain ? std::string(1, letter) : fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
  }
  return fmt::format("{}\"{}\" {}", place_label, escaped, place.line);
}

std::optional<Place> parse_place(std::string_view text) {
  if (!take(text, place_label) || !take(text, "\"")) return std::nullopt;
  Place place;
  while (!text.empty() && text[0] != '"') {
    auto byte = static_cast<unsigned char>(text[0]);
    const bool is_escaped = take(text, "\\x");
    if (is_escaped && (text.size() < 2 || !parse_whole(text.substr(0, 2), byte, 16))) return std::nullopt;
    place.file += static_cast<char>(byte);
    text.remove_prefix(is_escaped ? 2 : 1);
  }
  if (!take(text, "\" ") || !parse_whole(text, place.line, 10) || !place.is_known()) return std::nullopt;
  return place;
}

}  // namespace weft::runtime

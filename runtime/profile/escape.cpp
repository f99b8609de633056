#include "runtime/profile/escape.hpp"

#include <bit>
#include <cstdint>

#include <fmt/format.h>

namespace weft::profile {
namespace {

/// The length of the character of several bytes that starts `text`, or 0 if it is malformed.
std::size_t sequence_length(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::uint32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least_code[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

std::string escape(std::string_view text, std::string (*escape_ascii)(char)) {
  std::string result;
  while (!text.empty()) {
    std::size_t length = 1;
    if ((text[0] & 0x80) == 0) {
      result += escape_ascii(text[0]);
    } else if (const std::size_t valid = sequence_length(text); valid > 0) {
      length = valid;
      result += text.substr(0, length);
    } else {
      result += "\xEF\xBF\xBD";
    }
    text.remove_prefix(length);
  }
  return result;
}

}  // namespace

std::string escape_json(std::string_view text) {
  return escape(text, [](char c) {
    // Perfetto shows a numeric escape as it is written, so those are kept for where there is no other way.
    if (c == '"' || c == '\\') return std::string{'\\', c};
    return c < ' ' ? fmt::format("\\u{:04x}", int{c}) : std::string(1, c);
  });
}

std::string escape_html(std::string_view text) {
  return escape(text, [](char c) {
    constexpr int control_pictures = 0x2400;
    if (c < ' ' && c != '\n' && c != '\t') return fmt::format("&#{};", control_pictures + c);
    return std::string_view("&<>\"'").find(c) != std::string_view::npos ? fmt::format("&#{};", int{c})
                                                                        : std::string(1, c);
  });
}

}  // namespace weft::profile

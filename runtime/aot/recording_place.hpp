#pragma once

// Where an expression was written, and the line of a recording that says so.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <weft/detail/argument.hpp>

namespace weft::runtime {

struct Place {
  std::string file;  ///< Without its folder, so that a recording does not depend on where a program is built.
  std::uint32_t line = 0;

  [[nodiscard]] bool is_known() const { return line != 0; }
  bool operator==(const Place&) const = default;

  /// Known places come first, so the least of several is the one to keep.
  bool operator<(const Place& other) const;
};

[[nodiscard]] Place place_of(detail::Site site);

inline constexpr std::string_view place_label = "at ";

/// As `at "softmax.cpp" 12`. Quotes, backslashes and all but printable ASCII are written as \xHH.
[[nodiscard]] std::string to_string(const Place& place);
[[nodiscard]] std::optional<Place> parse_place(std::string_view text);

}  // namespace weft::runtime

#pragma once

// A file's name is any bytes, but the trace and the page must be valid UTF-8. Bytes that are not become U+FFFD.

#include <string>
#include <string_view>

namespace weft::profile {

/// For the inside of a JSON string.
[[nodiscard]] std::string escape_json(std::string_view text);
/// For an element or a quoted attribute. Control characters other than line breaks and tabs become their pictures.
[[nodiscard]] std::string escape_html(std::string_view text);

}  // namespace weft::profile

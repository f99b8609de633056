#pragma once

#include <source_location>
#include <string_view>

namespace weft::runtime {

/// Throws InternalError.
[[noreturn]] void fail(std::string_view what, std::source_location where = std::source_location::current());

/// An invariant of weft's own. It is checked in release builds too.
inline void check(bool holds, std::string_view what, std::source_location where = std::source_location::current()) {
  if (!holds) fail(what, where);
}

}  // namespace weft::runtime

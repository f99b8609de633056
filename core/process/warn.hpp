#pragma once

#include <cstdio>
#include <string_view>

#include <fmt/format.h>

namespace weft::runtime {

/// One line on standard error.
inline void warn(std::string_view message) { std::fputs(fmt::format("weft: warning: {}\n", message).c_str(), stderr); }

}  // namespace weft::runtime

#pragma once

#include <string>

#include <weft/profiler.hpp>

namespace weft::profile {

/// The roofline of the rows that ran on one thread, or of those that ran on several, as their roofs differ. It is an
/// HTML figure whose points link to "#k1", "#k2"..., or nothing if no such row has floating-point work.
[[nodiscard]] std::string roofline_of(const Report& report, bool is_threaded);

}  // namespace weft::profile

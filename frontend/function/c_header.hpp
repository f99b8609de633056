#pragma once

#include <span>
#include <string>
#include <string_view>

#include "frontend/function/interface.hpp"

namespace weft::runtime {

/// Why the name cannot be that of a C function in such a header, or nothing.
[[nodiscard]] std::string_view fault_in_name(std::string_view name);

/// The header of a library whose files are named `stem`.
[[nodiscard]] std::string c_header(std::string_view stem, std::span<const TracedFunction> functions);

}  // namespace weft::runtime

#pragma once

#include <weft/detail/compose.hpp>

namespace weft::detail {

/// The number, or its real part, in a type that holds every int64, uint64 and double exactly.
[[nodiscard]] long double exact(Number number);

}  // namespace weft::detail

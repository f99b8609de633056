#pragma once

#include <weft/detail/argument.hpp>

namespace weft::runtime {

/// The same file and line, for keeping beyond the call. A site points into the library that made it, which may be
/// unloaded.
[[nodiscard]] detail::Site lasting(detail::Site site);

}  // namespace weft::runtime

#pragma once

#include <cstdint>

#include <weft/detail/node.hpp>

namespace weft::detail {

/// 0, 1, ..., count - 1, as int64.
[[nodiscard]] NodeRef make_iota(std::int64_t count);

}  // namespace weft::detail

#pragma once

#include <weft/sets.hpp>

namespace weft::detail {

/// What `find_unique` returns, from lazy primitives and with one wait. `x` is stored, not empty, and of no 16-bit
/// float.
[[nodiscard]] UniqueAll<NodeRef> unique_on_gpu(const NodeRef& x, UniqueParts parts, Site site);

}  // namespace weft::detail

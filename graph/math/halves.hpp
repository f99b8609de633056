#pragma once

#include <weft/detail/op.hpp>

namespace weft::math {

/// Whether an op on 16-bit floats is that on floats, with its operands widened and its result rounded.
[[nodiscard]] bool works_in_single(detail::Op op);

}  // namespace weft::math

#pragma once

#include <string_view>

#include <weft/detail/argument.hpp>

namespace weft::detail {

/// The dtype in which the routines order elements of `dtype`. Throws TypeError, which names `caller`, if they have no
/// order.
[[nodiscard]] DType ordered_dtype(std::string_view caller, DType dtype);

/// Throws ShapeError, which names `caller` and the operand's `role`, unless it has one axis.
void require_vector(std::string_view caller, std::string_view role, const Argument& operand);

}  // namespace weft::detail

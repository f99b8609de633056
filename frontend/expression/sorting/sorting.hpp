#pragma once

#include <string_view>

#include <weft/reduction.hpp>

namespace weft::detail {

/// The dtype in which the routines order elements of `dtype`. Throws TypeError, which names `caller`, if they have no
/// order.
[[nodiscard]] DType ordered_dtype(std::string_view caller, DType dtype);

/// Throws ShapeError, which names `caller` and the operand's `role`, unless it has one axis.
void require_vector(std::string_view caller, std::string_view role, const Argument& operand);

struct Rows {
  NodeRef elements;  ///< In the ordered dtype, with the reduced axes as one last axis.
  Shape result;      ///< Of a reduction over them.
};

/// `axes` is null for every axis.
[[nodiscard]] Rows as_rows(std::string_view caller, const Argument& x, const Axes* axes, KeepDims keep);

}  // namespace weft::detail

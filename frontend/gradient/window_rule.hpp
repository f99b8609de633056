#pragma once

// Where windows are a factor of a product, their cotangent is a product too. Its overlaps can then be added up within
// that product, which makes the gradient of a convolution another convolution.

#include <optional>

#include "frontend/gradient/placement.hpp"

namespace weft::autodiff {

/// What `place` gives, if the cotangent is a product whose one factor has the windows' positions and the other their
/// taps.
[[nodiscard]] std::optional<Piece> place_product(const NodeRef& cotangent, const Placement& placement);

/// Whether windows leave out no element between their first and their last, along one axis of their input.
[[nodiscard]] bool has_no_gaps(const AxisPlacement& read, const Shape& windows);

}  // namespace weft::autodiff

#pragma once

// The Calls of weft::fft, with their gradients. None divides by the length, and no transformed axis is empty.

#include <weft/any_lazy.hpp>

#include "fft/plans.hpp"

namespace weft::fft::routines {

/// Of complex numbers, Forward or Backward.
[[nodiscard]] AnyLazy along(Direction direction, const AnyLazy& z, std::size_t axis);
/// Both along the last axis. `z` has `length / 2 + 1` elements there.
[[nodiscard]] AnyLazy from_real(const AnyLazy& x);
[[nodiscard]] AnyLazy to_real(const AnyLazy& z, std::int64_t length);

/// `x` times a real number or array, with the parts of a complex number kept apart.
[[nodiscard]] AnyLazy scaled(const AnyLazy& x, const AnyLazy& factor);

}  // namespace weft::fft::routines

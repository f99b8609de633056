#pragma once

#include <span>

#include "runtime/calls/routine.hpp"

namespace weft::runtime {

/// The running products of complex numbers, whose real and imaginary parts are the two inputs. The output holds the
/// products' real parts and then their imaginary parts, or, if it has room for only one product, those of the last.
void complex_products(std::span<const Rows> inputs, const Rows& output);
[[nodiscard]] bool accepts_complex_products(std::span<const Rows> inputs, const Rows& output);

}  // namespace weft::runtime

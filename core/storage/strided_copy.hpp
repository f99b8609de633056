#pragma once

#include <cstddef>

#include <weft/shape.hpp>

namespace weft::runtime {

/// Copies elements of `size` bytes between two strided arrays of one shape, in row-major order.
void strided_copy(const Shape& shape, int size, const std::byte* from, const Strides& from_strides, std::byte* to,
                  const Strides& to_strides);

}  // namespace weft::runtime

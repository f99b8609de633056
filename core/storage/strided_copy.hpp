#pragma once

#include <cstddef>

#include <weft/detail/argument.hpp>
#include <weft/detail/node.hpp>

namespace weft::runtime {

/// Copies elements of `size` bytes between two strided arrays of one shape, in row-major order.
void strided_copy(const Shape& shape, int size, const std::byte* from, const Strides& from_strides, std::byte* to,
                  const Strides& to_strides);

/// The same between stored nodes, so that the last write to an element of `to` wins.
void copy_in_order(const detail::Node& from, const detail::Node& to, detail::Site site = {});

}  // namespace weft::runtime

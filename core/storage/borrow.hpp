#pragma once

#include <string_view>

#include "core/storage/node.hpp"

namespace weft::runtime {

/// The layout of elements at an address that a user gave, row-major if `strides` is null. Throws an error that names
/// `caller` if there can be no such elements.
[[nodiscard]] LayoutRef foreign_layout(std::string_view caller, DType dtype, const void* data, const Shape& shape,
                                       const Strides* strides);

}  // namespace weft::runtime

#pragma once

#include <cstddef>
#include <span>

#include "graph/math/recipe.hpp"

namespace weft::math {

/// `evaluate`, for a primitive. Throws `InternalError` for any signature that recipe.hpp does not list.
void evaluate_primitive(Signature signature, std::span<const void* const> operands, void* result, std::size_t count);

}  // namespace weft::math

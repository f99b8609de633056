#pragma once

// The derivatives of the elementwise ops.

#include <cstddef>
#include <span>

#include "frontend/gradient/algebra.hpp"

namespace weft::autodiff {

/// False where the derivative is zero wherever it exists.
[[nodiscard]] bool has_derivative(Op op, std::size_t operand);

/// The derivative of `result`, which is `op` of the operands, by one of them. It broadcasts to the result's shape, and
/// holds bools or has the dtype of the result's cotangent.
[[nodiscard]] NodeRef derivative(Op op, std::size_t operand, std::span<const NodeRef> operands, const NodeRef& result);

}  // namespace weft::autodiff

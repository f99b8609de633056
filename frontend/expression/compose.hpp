#pragma once

#include <span>

#include <weft/detail/compose.hpp>

namespace weft::detail {

/// The dtype in which an operation of several steps works, so that a 16-bit result is rounded only once.
constexpr DType working_dtype(DType result) { return is_half(result) ? DType::Float32 : result; }

/// The number, or its real part, in a type that holds every int64, uint64 and double exactly.
[[nodiscard]] long double exact(Number number);

/// `op` of nodes, where the dtype of its result is known already.
[[nodiscard]] NodeRef apply_op(Op op, DType result, std::span<const NodeRef> operands);

}  // namespace weft::detail

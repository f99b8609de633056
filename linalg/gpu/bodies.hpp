#pragma once

// The bodies on a GPU of the Calls in linalg/routines.hpp.

#include <cstdint>

#include <weft/call.hpp>

namespace weft::linalg::gpu {

using Body = void(CallInputs inputs, CallResults results, std::int64_t count, void* stream);

Body solve, solve_lower, solve_upper, inverse, adjugate, determinant, slogdet, cholesky;
/// These tell from their results which form is wanted.
Body eigh, eig, qr, svd;
Body lstsq, pseudoinverse;

}  // namespace weft::linalg::gpu

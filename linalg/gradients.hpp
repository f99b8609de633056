#pragma once

// The gradient of each Call in routines.hpp. A complex number's cotangent is dL/dx + i dL/dy.

#include <weft/call.hpp>

namespace weft::linalg::gradients {

/// In these three, `b` is a vector or a matrix.
AnyLazy solve(const CallGradient& wanted);
AnyLazy solve_lower(const CallGradient& wanted);
AnyLazy solve_upper(const CallGradient& wanted);
AnyLazy inverse(const CallGradient& wanted);
AnyLazy adjugate(const CallGradient& wanted);
AnyLazy determinant(const CallGradient& wanted);
AnyLazy slogdet(const CallGradient& wanted);
/// These two are symmetric, as the matrix is taken to be.
AnyLazy cholesky(const CallGradient& wanted);
AnyLazy eigh(const CallGradient& wanted);
AnyLazy qr(const CallGradient& wanted);
AnyLazy svd(const CallGradient& wanted);
AnyLazy lstsq(const CallGradient& wanted);
AnyLazy pseudoinverse(const CallGradient& wanted);

}  // namespace weft::linalg::gradients

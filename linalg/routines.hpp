#pragma once

// The Calls of weft::linalg. Their matrices are row-major, not empty, and of one of LAPACK's four dtypes. Those that
// can fail give first a bool that says so, and leave the error to their callers, who know the place in the batch.

#include <weft/call.hpp>

#include "graph/small_matrices.hpp"

namespace weft::linalg::routines {

/// Of `a` and the matrix `b`: the failure and the solution. The last two read only that triangle.
extern const Call solve, solve_lower, solve_upper;
/// Whether it is singular, and the inverse or the adjugate. The latter is right even then.
extern const Call inverse, adjugate;
extern const Call determinant;
/// The sign and the logarithm.
extern const Call slogdet;
/// Of the lower triangle: the failure and the lower factor.
extern const Call cholesky;

/// Of the lower triangle: the failure, the values, and for the first the vectors.
extern const Call eigh, eigvalsh;
extern const Call eig, eigvals;
/// Q and R.
extern const Call qr, qr_complete;
/// The failure, the singular values, and for the first two U and Vh.
extern const Call svd, svd_complete, svdvals;
/// Of `a`, the matrix `b` and a tolerance in double: the failure, the singular values, the solution and the rank.
extern const Call lstsq;
/// Of a matrix and its pseudoinverse, a copy of the latter. It is there for its gradient, which unlike that of the
/// singular vectors is finite where values repeat.
extern const Call pseudoinverse;

[[nodiscard]] const Call& for_small(graph::small::Method method, std::int64_t order);

}  // namespace weft::linalg::routines

#pragma once

#include <cstdint>

namespace bench {

/// A threaded loop over Eigen's matrices of a fixed size, 3 or 6. It solves for the vectors `b`, or inverts if that is
/// null.
void solve_in_eigen(int order, std::int64_t count, const double* a, const double* b, double* result, int threads);

}  // namespace bench

#pragma once

// The programs of programs.cpp as a careful user would write them: loops in the order of memory, no needless passes,
// and OpenMP. Grids are square or cubic, with `n` points on a side.

#include <cstdint>

namespace bench::plain {

using Count = std::int64_t;

void filter(const float* x, float* y, Count n, int axis);
/// Solves a system with -1 beside the diagonal along each line. `work` has the size of a grid.
void solve(const double* diagonal, const double* right, double* x, double* work, Count n, int axis);
void mandelbrot(int* counts, Count n, int most);
void cube_roots(const double* a, double* x, Count n);
/// These two go back and forth between two grids, which start alike. After an even count, the result is in the first.
void heat_2d(double* u, double* v, Count n, int steps);
void heat_3d(double* u, double* v, Count n, int steps);
void fdtd(double* ex, double* ey, double* hz, const double* source, Count n, int steps);
void lorenz(const double* start, double* end, Count n, int steps);
/// The log-likelihood, for 8 states.
double hidden_markov(const double* moves, const double* emits, const std::int32_t* seen, Count steps);

}  // namespace bench::plain

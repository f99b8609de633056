#include "benchmarks/loops/plain.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace bench::plain {
namespace {

/// The columns that one thread takes through all the rows.
constexpr Count strip = 1024;

void solve_rows(const double* diagonal, const double* right, double* x, Count n) {
#pragma omp parallel
  {
    std::vector<double> upper(static_cast<std::size_t>(n));
#pragma omp for
    for (Count row = 0; row < n * n; row += n) {
      double c = 0, d = 0;
      for (Count j = 0; j < n; ++j) {
        upper[j] = c = 1 / (diagonal[row + j] - c);
        x[row + j] = d = (right[row + j] + d) * c;
      }
      for (Count j = n - 2; j >= 0; --j) x[row + j] = d = x[row + j] + upper[j] * d;
    }
  }
}

void solve_columns(const double* __restrict diagonal, const double* __restrict right, double* __restrict x,
                   double* __restrict upper, Count n) {
#pragma omp parallel for
  for (Count first = 0; first < n; first += strip) {
    const Count last = std::min(first + strip, n);
    for (Count j = first; j < last; ++j) x[j] = right[j] * (upper[j] = 1 / diagonal[j]);
    for (Count row = n; row < n * n; row += n) {
#pragma omp simd
      for (Count k = row + first; k < row + last; ++k) {
        upper[k] = 1 / (diagonal[k] - upper[k - n]);
        x[k] = (right[k] + x[k - n]) * upper[k];
      }
    }
    for (Count row = n * (n - 2); row >= 0; row -= n) {
#pragma omp simd
      for (Count k = row + first; k < row + last; ++k) x[k] += upper[k] * x[k + n];
    }
  }
}

using Point = std::array<double, 3>;

Point slope(const Point& p) { return {10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8.0 / 3 * p[2]}; }
Point moved(const Point& p, double h, const Point& k) { return {p[0] + h * k[0], p[1] + h * k[1], p[2] + h * k[2]}; }

}  // namespace

void filter(const float* __restrict x, float* __restrict y, Count n, int axis) {
  if (axis == 1) {
#pragma omp parallel for
    for (Count row = 0; row < n * n; row += n) {
      float h = 0;
      for (Count k = row; k < row + n; ++k) y[k] = h = 0.9F * h + 0.1F * x[k];
    }
    return;
  }
#pragma omp parallel for
  for (Count first = 0; first < n; first += 2 * strip) {
    const Count last = std::min(first + 2 * strip, n);
    for (Count j = first; j < last; ++j) y[j] = 0.1F * x[j];
    for (Count row = n; row < n * n; row += n) {
#pragma omp simd
      for (Count k = row + first; k < row + last; ++k) y[k] = 0.9F * y[k - n] + 0.1F * x[k];
    }
  }
}

void solve(const double* diagonal, const double* right, double* x, double* work, Count n, int axis) {
  axis == 1 ? solve_rows(diagonal, right, x, n) : solve_columns(diagonal, right, x, work, n);
}

void mandelbrot(int* counts, Count n, int most) {
#pragma omp parallel for schedule(dynamic)
  for (Count i = 0; i < n; ++i) {
    for (Count j = 0; j < n; ++j) {
      const double step = 2.5 / static_cast<double>(n);
      const double cx = static_cast<double>(j) * step - 2, cy = static_cast<double>(i) * step - 1.25;
      double x = cx, y = cy;
      int count = 0;
      for (; x * x + y * y < 4 && count < most; ++count) y = 2 * std::exchange(x, x * x - y * y + cx) * y + cy;
      counts[i * n + j] = count;
    }
  }
}

void cube_roots(const double* a, double* x, Count n) {
#pragma omp parallel for schedule(dynamic, 4096)
  for (Count i = 0; i < n; ++i) {
    double root = a[i];
    while (std::abs(root * root * root - a[i]) > 1e-12 * a[i]) root -= (root * root * root - a[i]) / (3 * root * root);
    x[i] = root;
  }
}

void heat_2d(double* u, double* v, Count n, int steps) {
  for (; steps > 0; --steps, std::swap(u, v)) {
#pragma omp parallel for
    for (Count row = n; row < n * (n - 1); row += n) {
#pragma omp simd
      for (Count k = row + 1; k < row + n - 1; ++k)
        v[k] = u[k] + 0.2 * (u[k - n] + u[k + n] + u[k - 1] + u[k + 1] - 4 * u[k]);
    }
  }
}

void heat_3d(double* u, double* v, Count n, int steps) {
  const Count plane = n * n;
  for (; steps > 0; --steps, std::swap(u, v)) {
#pragma omp parallel for
    for (Count first = plane; first < plane * (n - 1); first += plane) {
      for (Count row = first + n; row < first + plane - n; row += n) {
#pragma omp simd
        for (Count k = row + 1; k < row + n - 1; ++k)
          v[k] = u[k] + 0.1 * (u[k - plane] + u[k + plane] + u[k - n] + u[k + n] + u[k - 1] + u[k + 1] - 6 * u[k]);
      }
    }
  }
}

void fdtd(double* __restrict ex, double* __restrict ey, double* __restrict hz, const double* source, Count n,
          int steps) {
  for (int step = 0; step < steps; ++step) {
    std::fill_n(ey, n, source[step]);
#pragma omp parallel for
    for (Count row = 0; row < n * n; row += n) {
      for (Count k = row; k < row + n && row > 0; ++k) ey[k] -= 0.5 * (hz[k] - hz[k - n]);
      for (Count k = row + 1; k < row + n; ++k) ex[k] -= 0.5 * (hz[k] - hz[k - 1]);
    }
#pragma omp parallel for
    for (Count row = 0; row < n * (n - 1); row += n) {
      for (Count k = row; k < row + n - 1; ++k) hz[k] -= 0.7 * (ex[k + 1] - ex[k] + ey[k + n] - ey[k]);
    }
  }
}

void lorenz(const double* start, double* end, Count n, int steps) {
  constexpr double h = 0.005;
#pragma omp parallel for
  for (Count i = 0; i < n; ++i) {
    Point p = {start[i], start[n + i], start[2 * n + i]};
    for (int step = 0; step < steps; ++step) {
      const Point a = slope(p), b = slope(moved(p, h / 2, a)), c = slope(moved(p, h / 2, b)), d = slope(moved(p, h, c));
      for (int k = 0; k < 3; ++k) p[k] += h / 6 * (a[k] + 2 * b[k] + 2 * c[k] + d[k]);
    }
    for (int k = 0; k < 3; ++k) end[k * n + i] = p[k];
  }
}

double hidden_markov(const double* moves, const double* emits, const std::int32_t* seen, Count steps) {
  constexpr Count states = 8;
  std::array<double, states> alpha;
  alpha.fill(1.0 / states);
  double likelihood = 0;
  for (Count step = 0; step < steps; ++step) {
    std::array<double, states> next{};
    for (Count from = 0; from < states; ++from) {
      for (Count to = 0; to < states; ++to) next[to] += alpha[from] * moves[from * states + to];
    }
    double total = 0;
    for (Count to = 0; to < states; ++to) total += next[to] *= emits[seen[step] * states + to];
    for (Count to = 0; to < states; ++to) alpha[to] = next[to] / total;
    likelihood += std::log(total);
  }
  return likelihood;
}

}  // namespace bench::plain

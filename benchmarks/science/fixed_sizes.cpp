#include "benchmarks/science/fixed_sizes.hpp"

// The threads are those of the loop below.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/LU>

namespace bench {
namespace {

template <int n>
void solve_each(std::int64_t count, const double* a, const double* b, double* result, int threads) {
  using Matrix = Eigen::Matrix<double, n, n, Eigen::RowMajor>;
  using Vector = Eigen::Matrix<double, n, 1>;
#pragma omp parallel for num_threads(threads)
  for (std::int64_t i = 0; i < count; ++i) {
    const Eigen::Map<const Matrix> matrix(a + i * n * n);
    if (b == nullptr) {
      Eigen::Map<Matrix>(result + i * n * n) = matrix.inverse();
    } else {
      Eigen::Map<Vector>(result + i * n) = matrix.partialPivLu().solve(Eigen::Map<const Vector>(b + i * n));
    }
  }
}

}  // namespace

void solve_in_eigen(int order, std::int64_t count, const double* a, const double* b, double* result, int threads) {
  (order == 3 ? solve_each<3> : solve_each<6>)(count, a, b, result, threads);
}

}  // namespace bench

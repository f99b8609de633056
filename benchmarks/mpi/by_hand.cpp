// As a textbook has them: slabs with ghost rows, MPI_Sendrecv and MPI_Allreduce.

#include <mpi.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "benchmarks/mpi/programs.hpp"

namespace bench::mpi {
namespace {

struct Slab {
  explicit Slab(std::int64_t all_rows) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    first = all_rows * rank / size;
    rows = all_rows * (rank + 1) / size - first;
  }

  /// `grid` has a ghost row at each end.
  void exchange(std::vector<double>& grid, std::int64_t width) const {
    const int up = rank > 0 ? rank - 1 : MPI_PROC_NULL, down = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    const auto count = static_cast<int>(width);
    std::array<MPI_Request, 4> requests{};
    MPI_Irecv(grid.data(), count, MPI_DOUBLE, up, 0, MPI_COMM_WORLD, requests.data());
    MPI_Irecv(&grid[(rows + 1) * width], count, MPI_DOUBLE, down, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(&grid[width], count, MPI_DOUBLE, up, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(&grid[rows * width], count, MPI_DOUBLE, down, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
  }

  int rank = 0, size = 1;
  std::int64_t first, rows;
};

double total(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

double own_dot(const std::vector<double>& a, const std::vector<double>& b, std::int64_t width) {
  return std::inner_product(a.begin() + width, a.end() - width, b.begin() + width, 0.0);
}

/// With `margin` zeros at each end of a row.
std::vector<double> start_grid(const Slab& slab, std::int64_t n, std::int64_t margin) {
  std::vector<double> grid((slab.rows + 2) * (n + 2 * margin));
  for (std::int64_t i = 0; i < slab.rows; ++i) {
    for (std::int64_t j = 0; j < n; ++j)
      grid[(i + 1) * (n + 2 * margin) + margin + j] = start_value((slab.first + i) * n + j);
  }
  return grid;
}

Program heat(std::int64_t n) {
  const Slab slab(n);
  const auto grids =
      std::make_shared<std::array<std::vector<double>, 2>>(std::array{start_grid(slab, n, 0), start_grid(slab, n, 0)});
  const auto run = [=] {
    auto& [u, v] = *grids;
    for (int step = 0; step < heat_steps; ++step) {
      slab.exchange(u, n);
      for (std::int64_t i = slab.rank == 0 ? 2 : 1; i <= slab.rows - (slab.rank + 1 == slab.size ? 1 : 0); ++i) {
        const double* __restrict const from = &u[i * n];
        double* __restrict const to = &v[i * n];
        for (std::int64_t j = 1; j < n - 1; ++j) to[j] = 0.25 * (from[j - n] + from[j + n] + from[j - 1] + from[j + 1]);
      }
      std::swap(u, v);
    }
  };
  return {heat_steps, run, [=] { return total(own_dot((*grids)[0], (*grids)[0], n)); }};
}

Program kmeans(std::int64_t n) {
  using Centres = std::array<std::array<float, clusters>, features>;  // So that the distances of a point vectorise.
  const Slab slab(n);
  const auto points = std::make_shared<std::vector<float>>(slab.rows * features);
  for (std::int64_t i = 0; i < std::ssize(*points); ++i)
    (*points)[i] = static_cast<float>(start_value(slab.first * features + i));
  const auto centres = std::make_shared<Centres>();
  for (std::int64_t i = 0; i < clusters * features; ++i)
    (*centres)[i % features][i / features] = static_cast<float>(start_value(i));
  const auto run = [=] {
    for (int step = 0; step < lloyd_steps; ++step) {
      std::array<std::array<double, features + 1>, clusters> sums{};
      for (std::int64_t i = 0; i < slab.rows; ++i) {
        const float* const point = &(*points)[i * features];
        std::array<float, clusters> distances{};
        for (int j = 0; j < features; ++j) {
          for (int k = 0; k < clusters; ++k)
            distances[k] += (point[j] - (*centres)[j][k]) * (point[j] - (*centres)[j][k]);
        }
        auto& sum = sums[std::ranges::min_element(distances) - distances.begin()];
        for (int j = 0; j < features; ++j) sum[j] += point[j];
        ++sum[features];
      }
      MPI_Allreduce(MPI_IN_PLACE, sums.data(), clusters * (features + 1), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      for (int k = 0; k < clusters; ++k) {
        for (int j = 0; j < features; ++j)
          (*centres)[j][k] = static_cast<float>(sums[k][j] / std::max(sums[k][features], 1.0));
      }
    }
  };
  const auto result = [=] {
    double sum = 0;
    for (const auto& row : *centres) sum = std::inner_product(row.begin(), row.end(), row.begin(), sum);
    return sum;
  };
  return {lloyd_steps, run, result};
}

Program conjugate_gradients(std::int64_t n) {
  const Slab slab(n);
  const std::int64_t width = n + 2;
  const auto grids = std::make_shared<std::array<std::vector<double>, 5>>();
  grids->fill(start_grid(slab, n, 1));
  const auto run = [=] {
    auto& [b, x, r, p, q] = *grids;
    std::ranges::fill(x, 0);
    r = p = b;
    double norm = total(own_dot(r, r, width));
    for (int step = 0; step < gradient_steps; ++step) {
      slab.exchange(p, width);
      double curvature = 0, new_norm = 0;
      for (std::int64_t i = 1; i <= slab.rows; ++i) {
        for (std::int64_t k = i * width + 1; k <= i * width + n; ++k) {
          q[k] = 4 * p[k] - (p[k - width] + p[k + width] + p[k - 1] + p[k + 1]);
          curvature += p[k] * q[k];
        }
      }
      const double alpha = norm / total(curvature);
      for (std::int64_t k = width; k < (slab.rows + 1) * width; ++k) {
        x[k] += alpha * p[k];
        r[k] -= alpha * q[k];
        new_norm += r[k] * r[k];
      }
      new_norm = total(new_norm);
      const double beta = new_norm / std::exchange(norm, new_norm);
      for (std::int64_t k = width; k < (slab.rows + 1) * width; ++k) p[k] = r[k] + beta * p[k];
    }
  };
  return {gradient_steps, run, [=] { return total(own_dot((*grids)[1], (*grids)[1], width)); }};
}

}  // namespace

Program by_hand(std::string_view name, std::int64_t size) {
  if (name == "heat" || name == "iterate") return heat(size);
  return name == "kmeans" ? kmeans(size) : conjugate_gradients(size);
}

}  // namespace bench::mpi

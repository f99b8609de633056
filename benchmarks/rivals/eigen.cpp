// The workloads in Eigen's arrays, which run on one thread. Where an expression broadcasts, it is written a row at a
// time: Eigen then vectorises it, and makes no temporaries.

#include <cmath>

#include <Eigen/Core>

#include "benchmarks/rivals/rival.hpp"

namespace bench {
namespace {

template <class T>
auto matrix(T* data, Eigen::Index rows, Eigen::Index columns) {
  using Array = Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Array, Array>>(data, rows, columns);
}

template <class T>
auto row(T* data, Eigen::Index size) {
  using Array = Eigen::Array<std::remove_const_t<T>, 1, Eigen::Dynamic>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Array, Array>>(data, size);
}

void run(const Triad work) {
  row(work.out, work.size) = 2 * row(work.a, work.size) + row(work.b, work.size) * row(work.c, work.size);
}

void run(const BiasGelu work) {
  const auto input = matrix(work.x, work.rows, work.columns);
  auto out = matrix(work.out, work.rows, work.columns);
  for (Eigen::Index i = 0; i < work.rows; ++i) {
    const auto x = input.row(i) + row(work.bias, work.columns);
    out.row(i) = 0.5f * x * (1 + (0.7978845608028654f * (x + 0.044715f * x.cube())).tanh());
  }
}

void run(const Adam work) {
  const auto g = row(work.g, work.size);
  auto m = row(work.next_m, work.size), v = row(work.next_v, work.size);
  m = 0.9f * row(work.m, work.size) + 0.1f * g;
  v = 0.999f * row(work.v, work.size) + 0.001f * g * g;
  row(work.next_p, work.size) = row(work.p, work.size) - 0.001f * m / (v.sqrt() + 1e-8f);
}

void run(const TransposeAdd work) {
  const Eigen::Index side = work.side;
  matrix(work.out, side, side) = matrix(work.a, side, side) + matrix(work.b, side, side).transpose();
}

void run(const Softmax work) {
  const auto x = matrix(work.x, work.rows, work.columns);
  auto out = matrix(work.out, work.rows, work.columns);
  for (Eigen::Index i = 0; i < work.rows; ++i) {
    out.row(i) = (x.row(i) - x.row(i).maxCoeff()).exp();
    out.row(i) /= out.row(i).sum();
  }
}

void run(const LayerNorm work) {
  const auto x = matrix(work.x, work.rows, work.columns);
  const auto gain = row(work.gain, work.columns), bias = row(work.bias, work.columns);
  auto out = matrix(work.out, work.rows, work.columns);
  for (Eigen::Index i = 0; i < work.rows; ++i) {
    const auto d = x.row(i) - x.row(i).mean();
    out.row(i) = d / std::sqrt(d.square().mean() + 1e-5f) * gain + bias;
  }
}

void run(const NearestCentroid work) {
  const auto points = matrix(work.points, work.point_count, 3);
  // Column-major, so that a vector holds one coordinate of several centroids.
  const Eigen::Array<float, NearestCentroid::centroid_count, 3> centroids =
      matrix(work.centroids, work.centroid_count, 3);
  for (Eigen::Index i = 0; i < work.point_count; ++i) {
    const auto along = [&](int axis) { return (centroids.col(axis) - points(i, axis)).square(); };
    (along(0) + along(1) + along(2)).eval().minCoeff(&work.out[i]);
  }
}

void run(const Jacobi work) {
  const auto a = matrix(work.a, work.side, work.side);
  const auto from = [&](int top, int left) { return a.block(top, left, work.inner, work.inner); };
  matrix(work.out, work.inner, work.inner) = 0.2 * (from(1, 1) + from(1, 0) + from(1, 2) + from(0, 1) + from(2, 1));
}

const Rivals registered = {
    {"triad_64k/eigen", rival<Triad>(run)},
    {"triad_16m/eigen", rival<Triad>(run)},
    {"bias_gelu/eigen", rival<BiasGelu>(run)},
    {"adam/eigen", rival<Adam>(run)},
    {"transpose_add/eigen", rival<TransposeAdd>(run)},
    {"softmax/eigen", rival<Softmax>(run)},
    {"layer_norm/eigen", rival<LayerNorm>(run)},
    {"nearest_centroid/eigen", rival<NearestCentroid>(run)},
    {"jacobi_2d/eigen", rival<Jacobi>(run)},
};

}  // namespace
}  // namespace bench

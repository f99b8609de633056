// The workloads in xtensor with xsimd, on one thread. Reductions are evaluated at once, as its manual advises: a lazy
// one would be computed again for each element that it is broadcast to.

#include <array>
#include <cstddef>

#include <xtensor/xadapt.hpp>
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xmath.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xsort.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>

#include "benchmarks/rivals/rival.hpp"

namespace bench {
namespace {

template <class T, class... Extents>
auto adapt(T* data, Extents... extents) {
  const std::array shape = {static_cast<std::size_t>(extents)...};
  return xt::adapt(static_cast<T*>(data), static_cast<std::size_t>((extents * ...)), xt::no_ownership(), shape);
}

const auto now = xt::keep_dims | xt::evaluation_strategy::immediate;

void run(const Triad work) {
  auto out = adapt(work.out, work.size);
  xt::noalias(out) = 2.0f * adapt(work.a, work.size) + adapt(work.b, work.size) * adapt(work.c, work.size);
}

void run(const BiasGelu work) {
  const auto bias = adapt(work.bias, work.columns);
  // A row at a time, since a broadcast of this form is not vectorised.
  for (std::int64_t i = 0; i < work.rows; ++i) {
    auto x = adapt(work.out + i * work.columns, work.columns);
    xt::noalias(x) = adapt(work.x + i * work.columns, work.columns) + bias;
    xt::noalias(x) = 0.5f * x * (1.0f + xt::tanh(0.7978845608028654f * (x + 0.044715f * x * x * x)));
  }
}

void run(const Adam work) {
  const auto g = adapt(work.g, work.size);
  auto p = adapt(work.next_p, work.size), m = adapt(work.next_m, work.size), v = adapt(work.next_v, work.size);
  xt::noalias(m) = 0.9f * adapt(work.m, work.size) + 0.1f * g;
  xt::noalias(v) = 0.999f * adapt(work.v, work.size) + 0.001f * g * g;
  xt::noalias(p) = adapt(work.p, work.size) - 0.001f * m / (xt::sqrt(v) + 1e-8f);
}

void run(const TransposeAdd work) {
  const auto a = adapt(work.a, work.side, work.side), b = adapt(work.b, work.side, work.side);
  auto out = adapt(work.out, work.side, work.side);
  xt::noalias(out) = a + xt::transpose(b);
}

void run(const Softmax work) {
  const auto x = adapt(work.x, work.rows, work.columns);
  auto out = adapt(work.out, work.rows, work.columns);
  xt::noalias(out) = x - xt::amax(x, {1}, now);
  xt::noalias(out) = xt::exp(out);
  xt::noalias(out) = out / xt::sum(out, {1}, now);
}

void run(const LayerNorm work) {
  constexpr float count = LayerNorm::columns;
  const auto x = adapt(work.x, work.rows, work.columns);
  auto d = adapt(work.out, work.rows, work.columns);
  xt::noalias(d) = x - xt::eval(xt::sum(x, {1}, now) / count);
  const xt::xtensor<float, 2> spread = xt::sqrt(xt::sum(d * d, {1}, now) / count + 1e-5f);
  xt::noalias(d) = d / spread * adapt(work.gain, work.columns) + adapt(work.bias, work.columns);
}

void run(const NearestCentroid work) {
  const auto points = adapt(work.points, work.point_count, 1, 3);
  const auto centroids = adapt(work.centroids, 1, work.centroid_count, 3);
  const xt::xtensor<float, 2> distances =
      xt::sum(xt::square(points - centroids), {2}, xt::evaluation_strategy::immediate);
  auto out = adapt(work.out, work.point_count);
  xt::noalias(out) = xt::argmin(distances, 1);
}

void run(const Jacobi work) {
  const auto a = adapt(work.a, work.side, work.side);
  const auto from = [&](std::int64_t top, std::int64_t left) {
    return xt::view(a, xt::range(top, top + work.inner), xt::range(left, left + work.inner));
  };
  auto out = adapt(work.out, work.inner, work.inner);
  xt::noalias(out) = 0.2 * (from(1, 1) + from(1, 0) + from(1, 2) + from(0, 1) + from(2, 1));
}

const Rivals registered = {
    {"triad_64k/xtensor", rival<Triad>(run)},
    {"triad_16m/xtensor", rival<Triad>(run)},
    {"bias_gelu/xtensor", rival<BiasGelu>(run)},
    {"adam/xtensor", rival<Adam>(run)},
    {"transpose_add/xtensor", rival<TransposeAdd>(run)},
    {"softmax/xtensor", rival<Softmax>(run)},
    {"layer_norm/xtensor", rival<LayerNorm>(run)},
    {"nearest_centroid/xtensor", rival<NearestCentroid>(run)},
    {"jacobi_2d/xtensor", rival<Jacobi>(run)},
};

}  // namespace
}  // namespace bench

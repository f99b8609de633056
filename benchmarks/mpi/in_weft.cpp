#include <memory>
#include <utility>

#include <weft/weft.hpp>

#include "benchmarks/mpi/programs.hpp"

namespace bench::mpi {
namespace {

using namespace weft;
using Field = Lazy<double>;

const Slice in = slice(1, -1);

auto around(const Field& u) { return u(slice(-2), in) + u(slice(2, _), in) + u(in, slice(-2)) + u(in, slice(2, _)); }

template <class T>
Tensor<T> start_values(std::int64_t rows, std::int64_t columns, Device device) {
  return astype<T>(reshape(arange(rows * columns), {rows, columns}) * 7919 % 1009 / 1009.0).to(device);
}

Program heat(std::int64_t n, Device device) {
  const auto grids = std::make_shared<std::pair<Tensor<double>, Tensor<double>>>(start_values<double>(n, n, device),
                                                                                 start_values<double>(n, n, device));
  const auto run = [grids] {
    auto& [u, v] = *grids;
    for (int step = 0; step < heat_steps; ++step) {
      v(in, in) = 0.25 * around(u);
      std::swap(u, v);
    }
  };
  return {heat_steps, run, [grids] { return item(sum(square(grids->first))); }};
}

Program heat_with_iterate(std::int64_t n, Device device) {
  const auto u = std::make_shared<Tensor<double>>(start_values<double>(n, n, device));
  const auto step = [](const Field& v) { return at(v, in, in).set(0.25 * around(v)); };
  return {heat_steps, [u, step] { *u = iterate(step, *u, heat_steps); }, [u] { return item(sum(square(*u))); }};
}

Program kmeans(std::int64_t n, Device device) {
  const auto points = std::make_shared<Tensor<float>>(start_values<float>(n, features, device));
  const auto centres = std::make_shared<Tensor<float>>((*points)(slice(clusters)).to(Device::cpu()));
  const auto run = [points, centres] {
    for (int step = 0; step < lloyd_steps; ++step) {
      const Tensor labels = argmin(sum(square((*points)(_, newaxis) - *centres), -1), 1);
      Tensor sums = zeros_like<double>(*centres);
      sums(labels) += *points;
      *centres = sums / maximum(bincount(labels, MinLength{clusters}), 1)(_, newaxis);
    }
  };
  return {lloyd_steps, run, [centres] { return item(sum(square(astype<double>(*centres)))); }};
}

/// The part of k-means in which the processes take turns, for the model of scaling.
Program sums_of_clusters(std::int64_t n, Device device) {
  const auto points = std::make_shared<Tensor<float>>(start_values<float>(n, features, device));
  const auto labels = std::make_shared<Tensor<std::int64_t>>((arange(n) * 7919 % clusters).to(device));
  const auto sums = std::make_shared<Tensor<double>>(zeros({clusters, features}));
  return {1, [=] { (*sums)(*labels) += *points; }, [sums] { return item(sum(*sums)); }};
}

/// Poisson's equation. As in the plain loop, the grids have a margin of zeros.
Program conjugate_gradients(std::int64_t n, Device device) {
  struct State {
    Tensor<double> b, x = zeros_like(b), r = zeros_like(b), p = zeros_like(b), q = zeros_like(b);
  };
  const auto state = std::make_shared<State>(State{pad(start_values<double>(n, n, device), 1)});
  const auto run = [state] {
    auto& [b, x, r, p, q] = *state;
    x.fill(0);
    r = b;
    p = b;
    double norm = item(sum(r * r));
    Tensor total = zeros(Shape());
    for (int step = 0; step < gradient_steps; ++step) {
      const Field product = 4 * p(in, in) - around(p);
      assign(into(q(in, in), total), product, sum(p(in, in) * product));
      const double alpha = norm / item(total);
      const Field residual = r - alpha * q;
      assign(into(x, r, total), x + alpha * p, residual, sum(square(residual)));
      const double old_norm = std::exchange(norm, item(total));
      p = r + norm / old_norm * p;
    }
  };
  return {gradient_steps, run, [state] { return item(sum(square(state->x))); }};
}

}  // namespace

Program in_weft(std::string_view name, std::int64_t size, Device device) {
  if (name == "heat") return heat(size, device);
  if (name == "iterate") return heat_with_iterate(size, device);
  if (name == "scatter") return sums_of_clusters(size, device);
  return name == "kmeans" ? kmeans(size, device) : conjugate_gradients(size, device);
}

}  // namespace bench::mpi

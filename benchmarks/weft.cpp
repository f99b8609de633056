// The workloads in weft, spelled from primitives. Building the expression is part of what is timed.

#include <weft/weft.hpp>

#include "benchmarks/library.hpp"

namespace bench {
namespace {

using namespace weft;

Kernel explained(std::function<void()> run, const Explanation& why) {
  return {std::move(run), {{"kernels", why.kernels}, {"temporary_bytes", why.temporary_bytes}}};
}

template <class T, class Formula>
Kernel assigning(const View<T>& out, const Formula& formula) {
  return explained([=] { out.view() = formula(); }, explain(into(out), formula()));
}

class Weft : public Library {
  Kernel prepare(const Triad& work) const override {
    const View a = wrap(work.a, {work.size}), b = wrap(work.b, {work.size}), c = wrap(work.c, {work.size});
    return assigning(wrap(work.out, {work.size}), [=] { return 2 * a + b * c; });
  }

  Kernel prepare(const BiasGelu& work) const override {
    const Shape shape = {work.rows, work.columns};
    const View input = wrap(work.x, shape), bias = wrap(work.bias, {work.columns});
    return assigning(wrap(work.out, shape), [=] {
      const auto x = input + bias;
      return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
    });
  }

  Kernel prepare(const Adam& work) const override {
    const Shape shape = {work.size};
    const View p = wrap(work.p, shape), g = wrap(work.g, shape), m = wrap(work.m, shape), v = wrap(work.v, shape);
    const auto targets = into(wrap(work.next_p, shape), wrap(work.next_m, shape), wrap(work.next_v, shape));
    const auto step = [=](const auto& finish) {
      const auto next_m = 0.9 * m + 0.1 * g;
      const auto next_v = 0.999 * v + 0.001 * g * g;
      return finish(p - 0.001 * next_m / (sqrt(next_v) + 1e-8), next_m, next_v);
    };
    return explained([=] { step([&](const auto&... results) { assign(targets, results...); }); },
                     step([&](const auto&... results) { return explain(targets, results...); }));
  }

  Kernel prepare(const TransposeAdd& work) const override {
    const Shape shape = {work.side, work.side};
    const View a = wrap(work.a, shape), b = wrap(work.b, shape);
    return assigning(wrap(work.out, shape), [=] { return a + transpose(b); });
  }

  Kernel prepare(const Softmax& work) const override {
    const Shape shape = {work.rows, work.columns};
    const View x = wrap(work.x, shape);
    return assigning(wrap(work.out, shape), [=] {
      const auto e = exp(x - max(x, -1, keepdims));
      return e / sum(e, -1, keepdims);
    });
  }

  Kernel prepare(const LayerNorm& work) const override {
    const Shape shape = {work.rows, work.columns};
    const View x = wrap(work.x, shape), gain = wrap(work.gain, {work.columns}), bias = wrap(work.bias, {work.columns});
    return assigning(wrap(work.out, shape), [=] {
      const auto d = x - mean(x, -1, keepdims);
      return d / sqrt(mean(d * d, -1, keepdims) + 1e-5) * gain + bias;
    });
  }

  Kernel prepare(const NearestCentroid& work) const override {
    const View points = wrap(work.points, {work.point_count, 3});
    const View centroids = wrap(work.centroids, {work.centroid_count, 3});
    return assigning(wrap(work.out, {work.point_count}), [=] {
      const auto d = points(_, newaxis, _) - centroids(newaxis, _, _);
      return argmin(sum(d * d, -1), 1);
    });
  }

  Kernel prepare(const Jacobi& work) const override {
    const View a = wrap(work.a, {work.side, work.side});
    return assigning(wrap(work.out, {work.inner, work.inner}), [=] {
      const Slice before = slice(_, -2), middle = slice(1, -1), after = slice(2, _);
      return 0.2 * (a(middle, middle) + a(middle, before) + a(middle, after) + a(before, middle) + a(after, middle));
    });
  }
};

}  // namespace

std::unique_ptr<Library> make_weft() { return std::make_unique<Weft>(); }

}  // namespace bench

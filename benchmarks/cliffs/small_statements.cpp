// Loops of statements so small that the cost of a call decides their time.

#include "benchmarks/cliffs/race.hpp"

namespace bench {
namespace {

using namespace weft;

Figures growing_slices(double budget) {
  constexpr int length = 6000;
  Tensor a = ones({length});
  const Tensor b = a;
  const auto sweep = [&](int least) {
    for (int k = 1; k < length; ++k) a(slice(std::max(k, least))) += 1e-9 * b(slice(std::max(k, least)));
  };
  return race(budget, [&] { sweep(1); }, [&] { sweep(length); });
}

Figures triangular_dots(double budget) {
  constexpr std::int64_t n = 220;
  const Tensor m = ones({n, n});
  const auto sweep = [](auto product) {
    double total = 0;
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t j = 0; j < n; ++j) total += product(i, j, std::min(i, j));
    }
    if (total != (n - 1) * n * (2 * n - 1) / 6.0) throw Error("the result is wrong");
  };
  const auto by_weft = [&](auto i, auto j, auto k) { return item(dot(m(i, slice(k)), m(slice(k), j))); };
  const auto by_loop = [data = m.data()](auto i, auto j, auto length) {
    double total = 0;
    for (std::int64_t k = 0; k < length; ++k) total += data[n * i + k] * data[n * k + j];
    return total;
  };
  return race(budget, [&] { sweep(by_weft); }, [&] { sweep(by_loop); });
}

Figures single_elements(double budget) {
  Tensor in = ones({1000, 1000}), out = in;
  return race(
      budget,
      [&] {
        for (int i = 0; i < 1000; ++i) {
          for (int j = 0; j < 1000; ++j) out(i, j) = 2 * in(i, j);
        }
      },
      [&] { std::transform(in.data(), in.data() + in.size(), out.data(), [](double x) { return 2 * x; }); });
}

Figures small_stencil_on_threads(double budget) {
  Tensor a = Generator(0).normal({200, 200}), b = a;
  const auto step = [](Tensor<double>& to, const Tensor<double>& from) {
    const Slice mid = slice(1, -1), up = slice(2, _), down = slice(_, -2);
    to(mid, mid) = 0.2 * (from(mid, mid) + from(up, mid) + from(down, mid) + from(mid, up) + from(mid, down));
  };
  const auto on = [&](int threads) {
    return [&, threads] {
      set_num_threads(threads);
      for (int i = 0; i < 200; ++i) step(b, a), step(a, b);
    };
  };
  return race(budget, on(2), on(1));
}

/// Not a race: a statement on one of many lengths, which share a generic plan.
Figures new_length(double budget) {
  constexpr int lengths = 1024;
  Tensor a = ones<float>({lengths});
  const Tensor b = a;
  const auto sweep = [&] {
    for (int k = 1; k <= lengths; ++k) a(slice(k)) += 1e-9 * b(slice(k));
  };
  return Figures().number("seconds", median_seconds(sweep, budget) / lengths);
}

const Probes registered = {
    {"cliff_growing_slices", growing_slices},
    {"cliff_triangular_dots", triangular_dots},
    {"cliff_single_elements", single_elements},
    {"cliff_small_stencil_on_threads", small_stencil_on_threads},
    {"new_length", new_length},
};

}  // namespace
}  // namespace bench

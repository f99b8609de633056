// Programs with loops, each beside the plain one. loop_peers.py has them for Numba, JAX and PyTorch, on the same data.
// With no time to spend, they take small sizes, and only check their results.

#include <complex>
#include <thread>
#include <tuple>

#include <weft/weft.hpp>

#include "benchmarks/loops/plain.hpp"
#include "benchmarks/program/measure.hpp"

namespace bench {
namespace {

using namespace weft;
using plain::Count;

constexpr int steps = 100;
const Slice inner = slice(1, -1), before = slice(_, -2), after = slice(2, _);

/// Between -1 and 1.
template <class T = double>
Tensor<T> waves(const Shape& shape, double frequency = 0.37) {
  Count size = 1;
  for (const Count extent : shape) size *= extent;
  return astype<T>(reshape(sin(arange(static_cast<double>(size)) * frequency), shape));
}

/// The two take turns, with a pause in which the other's threads fall asleep. `reset` comes before each plain run.
Figures contest(
    double budget, const Call& ours, const Call& plain, const auto& got, const auto& wanted,
    const Call& reset = [] {}) {
  const auto time_of = [](const Call& call) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return seconds_of(call);
  };
  const double first_call = seconds_of(ours);
  std::vector<double> times, plain_times;
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(budget);
  do {
    times.push_back(time_of(ours));
    reset();
    plain_times.push_back(time_of(plain));
  } while (std::chrono::steady_clock::now() < end || (budget > 0 && times.size() < 3));
  // FMAs in the plain loop move a few points of the Mandelbrot set.
  const double error = item(sum(abs(astype<double>(got) - wanted)) / sum(abs(astype<double>(wanted))));
  if (!(error < (is_float(got.dtype()) ? 1e-5 : 2e-3))) throw Error("weft and the plain loop differ");
  return Figures()
      .number("seconds", median_of(times))
      .number("plain_seconds", median_of(plain_times))
      .number("first_call", first_call)
      .number("checksum", item(mean(abs(astype<double>(got)))));
}

template <int axis>
Figures filter(double budget) {
  const Count n = budget > 0 ? 4096 : 100;
  const Tensor x = waves<float>({n, n});
  Tensor got = x, wanted = x;
  return contest(
      budget, [&] { got = scan([](auto h, auto v) { return 0.9F * h + 0.1F * v; }, 0.0F, x, axis); },
      [&] { plain::filter(x.data(), wanted.data(), n, axis); }, got, wanted);
}

template <int axis>
Figures solve(double budget) {
  const Count n = budget > 0 ? 4096 : 100;
  const Tensor right = waves({n, n}), diagonal = 4 + waves({n, n}, 0.11);
  Tensor got = right, wanted = right, work = right;
  const auto eliminate = [](auto c, auto d, auto pivot, auto value) {
    const auto next = 1 / (pivot - c);
    return std::tuple{next, (value + d) * next};
  };
  const auto substitute = [](auto x, auto c, auto d) { return d + c * x; };
  const auto ours = [&] {
    const auto [cs, ds] = scan(eliminate, std::tuple{0.0, 0.0}, std::tie(diagonal, right), axis);
    got = flip(scan(substitute, 0.0, std::tuple{flip(cs, axis), flip(ds, axis)}, axis), axis);
  };
  return contest(
      budget, ours, [&] { plain::solve(diagonal.data(), right.data(), wanted.data(), work.data(), n, axis); }, got,
      wanted);
}

Figures mandelbrot(double budget) {
  constexpr int most = 200;
  const Count n = budget > 0 ? 1000 : 160;  // The small grid's points are exact, with or without FMAs.
  const Tensor line = arange(static_cast<double>(n)) * (2.5 / static_cast<double>(n));
  const Tensor c = make_complex(line - 2, line(_, newaxis) - 1.25);
  Tensor got = zeros<int>({n, n}), wanted = got;
  const auto ours = [&] {
    got =
        std::get<1>(while_loop([&](auto z, auto k) { return square(real(z)) + square(imag(z)) < 4 && k < most; },
                               [&](auto z, auto k) { return std::tuple{z * z + c, k + 1}; }, std::tuple{c.view(), 0}));
  };
  return contest(budget, ours, [&] { plain::mandelbrot(wanted.data(), n, most); }, got, wanted);
}

Figures newton(double budget) {
  const Count n = budget > 0 ? 1'000'000 : 1000;
  const Tensor a = 500 * (1.001 + waves({n}));
  Tensor got = a, wanted = a;
  const auto ours = [&] {
    got = while_loop([&](auto x) { return abs(x * x * x - a) > 1e-12 * a; },
                     [&](auto x) { return x - (x * x * x - a) / (3 * x * x); }, a);
  };
  return contest(budget, ours, [&] { plain::cube_roots(a.data(), wanted.data(), n); }, got, wanted);
}

Figures heat(double budget, const Shape& shape, const auto& step, void (*plain)(double*, double*, Count, int)) {
  const Tensor start = waves(shape);
  Tensor got = start, wanted = start, other = start;
  return contest(
      budget, [&] { got = iterate(step, start, steps); }, [&] { plain(wanted.data(), other.data(), shape[0], steps); },
      got, wanted, [&] { wanted = start; });
}

Figures heat_2d(double budget) {
  const Count n = budget > 0 ? 4096 : 100;
  const auto step = [](auto u) {
    const auto around = u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after);
    return at(u, inner, inner).add(0.2 * (around - 4 * u(inner, inner)));
  };
  return heat(budget, {n, n}, step, plain::heat_2d);
}

Figures heat_3d(double budget) {
  const Count n = budget > 0 ? 256 : 20;
  const auto step = [](auto u) {
    const auto around = u(before, inner, inner) + u(after, inner, inner) + u(inner, before, inner) +
                        u(inner, after, inner) + u(inner, inner, before) + u(inner, inner, after);
    return at(u, inner, inner, inner).add(0.1 * (around - 6 * u(inner, inner, inner)));
  };
  return heat(budget, {n, n, n}, step, plain::heat_3d);
}

Figures fdtd(double budget) {
  const Count n = budget > 0 ? 2400 : 60;
  const Tensor start = waves({3, n, n}), source = waves({steps}, 0.1);
  Tensor got = start, wanted = start;
  const auto step = [](Lazy<double> ex, Lazy<double> ey, Lazy<double> hz, auto value) {
    const Slice head = slice(_, -1), tail = slice(1, _);
    ey = at(at(ey, 0).set(value), tail).add(-0.5 * (hz(tail) - hz(head)));
    ex = at(ex, _, tail).add(-0.5 * (hz(_, tail) - hz(_, head)));
    hz = at(hz, head, head).add(-0.7 * (ex(head, tail) - ex(head, head) + ey(tail, head) - ey(head, head)));
    return std::tuple{ex, ey, hz};
  };
  const auto ours = [&] {
    const auto [ex, ey, hz] = scan(step, std::tuple{start[0], start[1], start[2]}, source);
    assign(into(got[0], got[1], got[2]), ex[-1], ey[-1], hz[-1]);
  };
  return contest(
      budget, ours, [&] { plain::fdtd(wanted[0].data(), wanted[1].data(), wanted[2].data(), source.data(), n, steps); },
      got, wanted, [&] { wanted = start; });
}

Figures lorenz(double budget) {
  constexpr double h = 0.005;
  using Real = Lazy<double>;
  const Count n = budget > 0 ? 100'000 : 100;
  const Tensor start = 10 * waves({3, n});
  Tensor got = start, wanted = start;
  const auto slope = [](const Real& x, const Real& y, const Real& z) {
    return std::array<Real, 3>{10 * (y - x), x * (28 - z) - y, x * y - 8.0 / 3 * z};
  };
  const auto step = [&](auto x, auto y, auto z) {
    const auto beyond = [&](double by, const auto& k) { return slope(x + by * k[0], y + by * k[1], z + by * k[2]); };
    const auto a = slope(x, y, z), b = beyond(h / 2, a), c = beyond(h / 2, b), d = beyond(h, c);
    const auto change = [&](int k) { return h / 6 * (a[k] + 2 * b[k] + 2 * c[k] + d[k]); };
    return std::tuple{x + change(0), y + change(1), z + change(2)};
  };
  const auto ours = [&] {
    const auto [x, y, z] = iterate(step, std::tuple{start[0], start[1], start[2]}, steps);
    assign(into(got[0], got[1], got[2]), x, y, z);
  };
  return contest(budget, ours, [&] { plain::lorenz(start.data(), wanted.data(), n, steps); }, got, wanted);
}

Figures hidden_markov(double budget) {
  const Count length = budget > 0 ? 1'000'000 : 1000;
  const Tensor moves = softmax(waves({8, 8}), 1), emits = softmax(waves({16, 8}, 0.11), 0);
  const Tensor seen = astype<std::int32_t>(8 + 7.99 * waves({length}));
  Tensor got = zeros({}), wanted = got;
  const auto step = [&](auto alpha, auto likelihood, auto symbol) {
    const auto next = matmul(alpha, moves) * emits(symbol);
    const auto total = sum(next);
    return std::tuple{next / total, likelihood + log(total)};
  };
  return contest(
      budget, [&] { got = std::get<1>(scan(step, std::tuple{full({8}, 0.125), 0.0}, seen))[-1]; },
      [&] { wanted.fill(plain::hidden_markov(moves.data(), emits.data(), seen.data(), length)); }, got, wanted);
}

/// It has no plain loop. Its gradient is checked among the tests, and against the peers'.
Figures lstm(double budget) {
  constexpr Count batch = 32, width = 128;
  const Count length = budget > 0 ? 500 : 5;
  const Tensor xs = waves<float>({length, batch, width}), bias = 0.1F * waves<float>({4 * width});
  const Tensor wx = 0.05F * waves<float>({width, 4 * width}, 0.11), wh = 0.05F * waves<float>({width, 4 * width}, 0.23);
  const auto cell = [&](auto h, auto c, auto x) {
    const Lazy<float> z = matmul(x, wx) + matmul(h, wh) + bias;
    const auto gate = [&](Count k) { return z(_, slice(k * width, (k + 1) * width)); };
    const Lazy<float> next = sigmoid(gate(1)) * c + sigmoid(gate(0)) * tanh(gate(2));
    return std::tuple{sigmoid(gate(3)) * tanh(next), next};
  };
  double checksum = 0;
  const auto ours = [&] {
    const auto zero = zeros<float>({batch, width});
    const auto [hs, cs] = scan(cell, std::tuple{zero, zero}, xs);
    const auto [loss, dx, dh, db] = value_and_grad(sum(square(hs)), wx, wh, bias);
    checksum = item(mean(abs(dh)));
  };
  const double first_call = seconds_of(ours);
  const double seconds = median_seconds(ours, budget);
  return Figures().number("seconds", seconds).number("first_call", first_call).number("checksum", checksum);
}

const Probes registered = {
    {"loop_filter_along_rows", filter<1>},
    {"loop_filter_along_columns", filter<0>},
    {"loop_solve_along_rows", solve<1>},
    {"loop_solve_along_columns", solve<0>},
    {"loop_mandelbrot", mandelbrot},
    {"loop_newton", newton},
    {"loop_heat_2d", heat_2d},
    {"loop_heat_3d", heat_3d},
    {"loop_fdtd", fdtd},
    {"loop_lorenz", lorenz},
    {"loop_hidden_markov", hidden_markov},
    {"loop_lstm", lstm},
};

}  // namespace
}  // namespace bench
